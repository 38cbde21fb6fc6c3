// A configuration is all determinants with the same doubly and singly occupied orbitals.
#pragma once

#include <cmath>
#include <optional>

#include "methods/selection/scored_keys.h"

namespace sbd {

/// One, by a key whose two strings are the orbitals with any electron and those with two.
struct Configuration {
  const Word* key;
  int words;
  int beta_electrons;

  /// Turns the key of a determinant into that of its configuration.
  SBD_HOST_DEVICE static void forget_spins(Word* key, int words) {
    for (int i = 0; i < words; ++i) {
      const Word both = key[i] & key[words + i];
      key[i] |= key[words + i];
      key[words + i] = both;
    }
  }

  /// The singly occupied orbitals, and those of them that have a beta electron.
  [[nodiscard]] SBD_HOST_DEVICE int open() const { return excitation_level(any(), both()); }
  [[nodiscard]] SBD_HOST_DEVICE int down() const {
    int count = beta_electrons;
    for (int i = 0; i < words; ++i) count -= count_bits(both()[i]);
    return count;
  }
  [[nodiscard]] SBD_HOST_DEVICE double determinants() const { return binomial(open(), down()); }

  /// Writes the key of the determinant of that number. Those whose next open shell has the spin beta come first.
  SBD_HOST_DEVICE void write_determinant(Index number, Word* determinant) const {
    for (int i = 0; i < words; ++i) determinant[i] = determinant[words + i] = both()[i];
    int shells = open();
    int betas = down();
    Index ways = llround(determinants());
    for_each_only_in(any(), both(), [&](int p) {
      const Index with_beta = ways * betas / shells--;
      const bool is_beta = number < with_beta;
      flip_orbital(determinant + (is_beta ? words : 0), p);
      ways = is_beta ? with_beta : ways - with_beta;
      number -= is_beta ? 0 : with_beta;
      betas -= is_beta ? 1 : 0;
    });
  }

  [[nodiscard]] SBD_HOST_DEVICE StringView any() const { return {key, words}; }
  [[nodiscard]] SBD_HOST_DEVICE StringView both() const { return {key + words, words}; }
};

/// Those of some determinants, spread over a team. All methods are collective.
class Configurations {
 public:
  /// The determinants have the orbitals and electrons of `like`, and their values add up to their configuration's.
  /// The team must outlive it.
  Configurations(const Team& team, Basis like, ScoredKeys determinants);

  [[nodiscard]] double determinants() const { return determinants_; }

  /// Keeps whole configurations, by their value per determinant, as far as they fit into a list of `most`. That uses
  /// them up.
  [[nodiscard]] std::optional<Basis> closed_list(Index most);

 private:
  [[nodiscard]] Configuration first() const;

  const Team& team_;
  Basis like_;
  ScoredKeys keys_;
  Buffer<double> sizes_;
  double determinants_ = 0;
};

/// The determinants of this rank's own_part(), with infinite values. Collective.
ScoredKeys indispensable(const Team& team, const Basis& basis);

/// As the public function of that name, but sharded over the team. Collective.
Basis spin_completed(const Team& team, const Basis& basis, Index max_determinants);

}  // namespace sbd
