#pragma once

#include <span>

#include "sbd/chemistry/state.h"
#include "sbd/methods/orbitals.h"
#include "space/strings/point_group.h"

namespace sbd {

Rotation no_rotation(int orbitals);
Rotation followed_by(const Rotation& first, const Rotation& second);

/// To the eigenvectors of the states' mean density matrix. Each takes the place of the old orbital that has its irrep
/// and the same rank in occupation, so the leading determinants keep their strings.
Rotation to_natural_orbitals(std::span<const State> states, const PointGroup& group, bool restricted);

}  // namespace sbd
