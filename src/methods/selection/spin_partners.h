// Determinants that differ only in the spins of their unpaired electrons.
#pragma once

#include <memory>
#include <span>

#include "methods/selection/low_determinants.h"
#include "sbd/chemistry/state.h"

namespace sbd {

struct Seeds {
  Basis list;
  bool is_closed;  ///< Under S^2.
  Index states;    ///< Those of the least spin, S = |Sz|, if it is closed; else all.
};

/// The first of the determinants with all their spin partners, in a list of about `size` at most; and as many more for
/// the first of `others`. If even the first has too many partners for that, as in localized orbitals, all without any.
Seeds with_spin_partners(std::span<const LowDeterminant> determinants, std::span<const Key> others, int orbitals,
                         Index size);

using ByIrrep = std::array<std::vector<Key>, max_irreps>;

/// The states' leading determinants, the heaviest first, with an electron moved from the spin `lowered` to the other
/// among the half-filled orbitals. A state with fewer than three such orbitals gives none. Collective.
ByIrrep spin_flip_excitations(std::span<const State> states, Spin lowered, const PointGroup& group);

/// A configuration is all determinants with the same doubly and singly occupied orbitals.
class Configurations {
 public:
  explicit Configurations(int orbitals) : orbitals_(orbitals), occupations_(key_width(orbitals)) {}

  /// Adds to the score of a determinant's configuration.
  void add(const Word* key, double score);

  [[nodiscard]] double determinants() const;

  /// Whole configurations, by their score per determinant, as far as they fit into a list of `most`.
  [[nodiscard]] std::optional<Basis> closed_list(Index most) const;

 private:
  [[nodiscard]] Key example(Index number) const;

  int orbitals_;
  WordSet occupations_;
  std::vector<Word> examples_;
  std::vector<double> scores_;
};

/// The state of the same multiplet in which one more electron has the spin `raised`, up to its norm. It keeps the
/// `most` largest amplitudes.
std::shared_ptr<const Wavefunction> flip_one_spin(const Wavefunction& state, Spin raised, Index most);

}  // namespace sbd
