// Seeded integrals and bases for tests. The same arguments give the same problem on every rank.
#pragma once

#include <span>
#include <vector>

#include "sbd/basis/basis.h"
#include "sbd/chemistry/integrals.h"

namespace sbd::test {

enum class Character : std::uint8_t {
  molecular,     ///< Rising orbital energies and a positive repulsion: one determinant dominates.
  correlated,    ///< The same with close orbitals and strong exchange, like a stretched bond or a metal cluster.
  unstructured,  ///< Independent random numbers: the diagonal says little about the states.
};

struct Recipe {
  int orbitals = 0;
  int seed = 1;
  Character character = Character::molecular;
  Orbitals kind = Orbitals::restricted;
  int irreps = 1;        ///< 1, 2, 4 or 8: the order of a hidden abelian point group.
  double violation = 0;  ///< The size of the integrals that this group forbids.
};

Integrals random_integrals(const Recipe& recipe);

/// The irrep that random_integrals() gives to an orbital, and that of a string. Irreps multiply by exclusive or.
int irrep_of(int orbital, int irreps);
int irrep_of(const StringList& strings, Index position, int irreps);

/// Hopping -1 around a ring. Its symmetries permute the orbitals, and make levels degenerate.
Integrals hubbard_ring(int sites, double repulsion);

/// The same Hamiltonian in another unit.
Integrals scaled(Integrals integrals, double factor);

/// Strings grown from the lowest one by random single excitations, so that H connects them.
StringList connected_strings(int orbitals, int electrons, int count, int seed);

/// Strings drawn uniformly. Among many orbitals, few of them are connected.
StringList scattered_strings(int orbitals, int electrons, int count, int seed);

/// The strings at the positions for which keep(position) is true.
template <class Predicate>
StringList select_strings(const StringList& strings, Predicate keep) {
  std::vector<Word> words;
  for (Index i = 0; i < strings.size(); ++i) {
    if (keep(i)) words.insert(words.end(), strings[i].begin(), strings[i].end());
  }
  return {strings.orbitals(), std::move(words)};
}

Basis full_basis(int orbitals, int alpha_electrons, int beta_electrons);

/// A determinant list that has each determinant of `basis` with probability `fraction`.
Basis random_determinants(const Basis& basis, double fraction, int seed);

/// The positions in the product `full` of the determinants of `list`.
std::vector<Index> positions_in(const Basis& full, const Basis& list);

/// Moves orbital p to places[p] among `orbitals`. The other orbitals stay empty, and their integrals zero.
Integrals relabel(const Integrals& integrals, std::span<const int> places, int orbitals);
StringList relabel(const StringList& strings, std::span<const int> places, int orbitals);

}  // namespace sbd::test
