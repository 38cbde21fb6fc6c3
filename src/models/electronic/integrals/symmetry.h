#pragma once

#include "sbd/chemistry/integrals.h"
#include "space/strings/point_group.h"

namespace sbd {

/// Finds the symmetry in the integrals themselves. Those that violate it have a 2-norm of at most `negligible`.
PointGroup find_point_group(const Integrals& integrals, double negligible);

}  // namespace sbd
