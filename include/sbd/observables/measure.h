#pragma once

#include "sbd/solver/eigenpair.h"

namespace sbd {

/// <S^2>, for restricted integrals. Collective.
double measure_spin_square(const Problem& problem, const Eigenpair& pair);

/// The state with all that the options ask to know of it. Collective.
State measure(const Problem& problem, const Eigenpair& pair);

}  // namespace sbd
