#pragma once

#include <string>

#include "space/strings/point_group.h"

namespace sbd {

/// States that H does not mix with others: those of one irrep and, where spin flip applies, with C = flip C^T.
struct Sector {
  int irrep = 0;
  int flip = 0;  ///< +1, -1, or 0 without that symmetry.

  auto operator<=>(const Sector&) const = default;

  [[nodiscard]] std::string name() const {
    return "irrep " + std::to_string(irrep) + (flip == 0 ? "" : flip > 0 ? ", even" : ", odd");
  }
};

/// What a solve may exploit.
struct Symmetry {
  PointGroup group;
  bool spin_flip = false;  ///< The integrals are restricted. The basis must be closed under the flip as well.

  bool operator==(const Symmetry&) const = default;
};

}  // namespace sbd
