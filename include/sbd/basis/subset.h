#pragma once

#include <algorithm>
#include <iterator>
#include <span>
#include <vector>

#include "sbd/basis/basis.h"

namespace sbd {

/// The list of the determinants at the given positions of `basis`.
inline Basis subset(const Basis& basis, std::span<const Index> positions) {
  std::vector<Word> alpha;
  std::vector<Word> beta;
  for (const Index position : positions) {
    std::ranges::copy(basis.alpha()[basis[position].alpha], std::back_inserter(alpha));
    std::ranges::copy(basis.beta()[basis[position].beta], std::back_inserter(beta));
  }
  return Basis::from_determinants(basis.orbitals(), alpha, beta);
}

}  // namespace sbd
