// Changes of the orbitals.
#pragma once

#include <array>
#include <memory>
#include <vector>

#include "sbd/chemistry/integrals.h"

namespace sbd {

/// Per spin, an orthogonal matrix with the last index fastest: new orbital k is sum_p [p][k] x old orbital p. For
/// restricted orbitals, both are the same.
using Rotation = std::array<std::vector<double>, 2>;

struct RotatedOrbitals {
  Rotation rotation;
  std::shared_ptr<const Integrals> integrals;
};

/// The integrals in the new orbitals. Throws InputError if the rotation has another size.
Integrals rotated(const Integrals& integrals, const Rotation& rotation);

}  // namespace sbd
