#pragma once

#include <span>
#include <vector>

#include "search/hint.h"
#include "search/supervisor.h"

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
SearchOutcome find_lowest(const SearchTask& task, std::span<const Hint> hints, Supervisor& supervisor);

}  // namespace sbd
