#pragma once

#include <memory>
#include <vector>

#include "sbd/solver/eigenpair.h"
#include "sbd/solver/supervisor.h"

namespace sbd {

struct SearchOutcome {
  std::vector<Eigenpair> pairs;  ///< Ascending.
  Stop stop = Stop::converged;
};

/// The lowest eigenpairs over all sectors. Collective.
///
/// Every sector is screened, and then refined by Davidson's method in order of promise. None is judged by its screen
/// alone, which misses much of the correlation energy, and a different amount in each: most are dismissed by the
/// residuals of their first one or two products.
SearchOutcome find_lowest(const Problem& problem, const std::vector<std::shared_ptr<const Wavefunction>>& starts,
                          Supervisor& supervisor);

}  // namespace sbd
