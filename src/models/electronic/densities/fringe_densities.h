#pragma once

#include "models/electronic/fringe/fringe.h"
#include "sbd/chemistry/density_matrices.h"

namespace sbd {

/// The part of a vector's density matrices in which the bra or the ket is of the fringe. Collective.
DensityMatrices fringe_density_matrices(const Fringe& fringe, const double* vector);

}  // namespace sbd
