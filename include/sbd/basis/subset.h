#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "sbd/basis/basis.h"

namespace sbd {

/// The list of the determinants at the given positions of `basis`. It is whole, and collective if `basis` is sharded.
inline Basis subset(const Basis& basis, std::span<const Index> positions) {
  std::vector<Determinant> list = basis.read(positions);
  std::ranges::sort(list);
  list.erase(std::unique(list.begin(), list.end()), list.end());
  return Basis::from_positions(basis.alpha(), basis.beta(), std::move(list));
}

}  // namespace sbd
