#pragma once

#include "sbd/solver/problem.h"

namespace sbd {

/// The state with its occupations and S^2, and with its density matrices if those are wanted. Collective.
State measure(const Problem& problem, const Eigenpair& pair, bool density_matrices);

}  // namespace sbd
