#pragma once

#include "methods/selection/sweep.h"

namespace sbd {

/// In units of energy.
inline constexpr double usual_cutoff = 1e-4;

/// No smaller element of H can pass the cutoff, as no amplitude exceeds 1 by more than rounding.
inline double least_element(double cutoff) { return 0.999 * cutoff; }

/// The `most` children D of the parents with the largest |H_DJ w_J| above the cutoff, with that as their value.
/// Collective: each rank gets some of them.
ScoredKeys best_children(const Workplace& place, const Parents& parents, const SweepRule& rule, Index most);

/// How many the ranks together have the memory to add to a list of so many parents.
Index room_for_children(const Workplace& place, Index parents);

}  // namespace sbd
