#pragma once

#include <span>

#include "methods/selection/scored_keys.h"
#include "solver/workplace.h"

namespace sbd {

/// The determinants of the states' list, with what dropping each would cost them: about c_D^2 (H_DD - E). Collective.
ScoredKeys needs_of(const Workplace& place, std::span<const State> states);

}  // namespace sbd
