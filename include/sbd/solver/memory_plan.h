#pragma once

#include <functional>
#include <memory>

#include "sbd/hamiltonian/subspace.h"
#include "sbd/solver/options.h"

namespace sbd {

/// The most hints that a sector takes. Davidson's method follows a root for each, beyond those that are wanted.
int most_hints(const Options& options);

struct MemoryPlan {
  std::unique_ptr<Blueprint> blueprint;
  Plan plan;  ///< Without the names of the device and the transport.
};

/// Chooses the search space and the panels: the fastest that fit in a rank's memory. `available_bytes` is not asked for
/// a problem that fits anywhere. Throws MemoryError, with a number of ranks that would do, if nothing fits.
MemoryPlan plan_memory(const Integrals& integrals, const Basis& basis, const Options& options, const Setting& setting,
                       const std::function<Index()>& available_bytes);

}  // namespace sbd
