#pragma once

#include "methods/selection/sweep.h"

namespace sbd {

/// In units of energy.
inline constexpr double usual_cutoff = 1e-4;

/// No smaller element of H can pass the cutoff, as no amplitude exceeds 1 by more than rounding.
inline double least_element(double cutoff) { return 0.999 * cutoff; }

/// The `most` children D of the parents with the largest |H_DJ w_J| above the cutoff, with that as their value.
/// Collective: all ranks get the same ones, in no order.
Children best_children(const Workplace& place, const Parents& parents, const SweepRule& rule, Index most);

/// The host memory that a longer list takes for each determinant of the old one, and for each child.
inline Index bytes_per_parent(int orbitals) { return 64 + Index{32} * words_for(orbitals); }
inline Index bytes_per_child(int orbitals) { return 2 * bytes_per_parent(orbitals); }

}  // namespace sbd
