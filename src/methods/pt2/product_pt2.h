#pragma once

#include <array>

#include "methods/pt2/second_order.h"

namespace sbd {

/// About the multiply-adds of the exact sums.
double product_pt2_work(const Basis& basis, const Symmetry& symmetry);

/// For a normalized state over a product. Collective.
Pt2 product_pt2(const Workplace& place, const Wavefunction& state, const Pt2Request& request);

/// Strings that are not in a list, each with the size of the part of the correction whose determinants have it.
struct ScoredStrings {
  std::vector<Word> words;
  std::vector<double> scores;
};

/// Per spin, the `most` highest, in no order. Collective, and the same on every rank.
std::array<ScoredStrings, 2> score_outside_strings(const Workplace& place, const Wavefunction& state,
                                                   const SecondOrder& terms, Index most);

}  // namespace sbd
