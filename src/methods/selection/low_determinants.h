#pragma once

#include <array>
#include <vector>

#include "methods/selection/lists.h"
#include "space/strings/point_group.h"

namespace sbd {

struct LowDeterminant {
  double energy;  ///< Its diagonal element, without the constant term.
  Key key;
  auto operator<=>(const LowDeterminant&) const = default;
};

/// Per irrep, up to `count` determinants with these alpha and beta electrons that have low diagonal elements,
/// ascending. None of them has a single excitation that belongs among them and is missing.
std::vector<std::vector<LowDeterminant>> low_determinants(const Integrals& integrals, const PointGroup& group,
                                                          std::array<int, 2> electrons, int count);

}  // namespace sbd
