// Carryover: the part of a solved basis that seeds the next round of sample-based diagonalization.
#pragma once

#include <vector>

#include "sbd/solver/result.h"

namespace sbd {

/// The values are those of SBD's --carryover_type.
enum class CarryoverType : std::uint8_t {
  none,
  heaviest,              ///< The strings of most weight, heaviest first.
  heaviest_and_singles,  ///< Those and all their single excitations, ascending.
  peaks_and_singles,     ///< The strings of determinants with |c|^2 > threshold and their singles, ascending.
};

struct CarryoverRule {
  CarryoverType type = CarryoverType::none;
  /// The heaviest strings are the first floor(ratio * strings). If the ratio is 0, they are the fewest whose weight is
  /// above 1 - threshold.
  double ratio = 0;
  double threshold = 0.01;
};

struct CarryoverStrings {
  std::vector<Word> words;      ///< words_for(orbitals) per string. Excitations may lie outside the basis.
  double truncated_weight = 0;  ///< Of the strings that were not selected, before excitations are added.
};

/// Selects among the strings of one spin. Of equal weights, the smaller string comes first.
/// Throws InputError for a ratio outside 0 to 1.
CarryoverStrings carryover_strings(const State& state, Spin spin, const CarryoverRule& rule);

/// The ascending positions in the basis of the `count` largest |c|. Memory follows `count`, not the basis.
/// For a state that several ranks solved, all of them call this together, as for the next function.
std::vector<Index> heaviest_determinants(const Wavefunction& state, Index count);

/// The sum of those |c|^2 that are above `threshold`.
double weight_above(const Wavefunction& state, double threshold);

}  // namespace sbd
