#pragma once

#include <span>

#include "sbd/grow.h"

namespace sbd {

/// Of rounds in the same orbitals, the last, and earlier ones whose corrections of that state are well apart: at most
/// four, with the last first.
std::vector<const Round*> rounds_to_fit(std::span<const Round> rounds, std::size_t state);

/// From a line through the total energy against the correction. `last` is that state of the last round.
Extrapolation extrapolate(std::span<const Round> rounds, std::size_t state, const State& last, double unit);

}  // namespace sbd
