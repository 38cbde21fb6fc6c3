// From a basis and the user's options to what the layers below are asked for.
#pragma once

#include "models/electronic/subspaces/subspace.h"
#include "solver/shared_integrals.h"

namespace sbd {

SearchRequest search_request(const Options& options);

SubspaceRequest subspace_request(SharedIntegrals& integrals, const Basis& basis, const Options& options, bool on_gpu,
                                 int ranks);

/// Without the names of the device and the transport, and the graphs. See plan_memory(). Only a search can use lean
/// vectors.
MemoryPlan plan_solve(const Team& team, const SharedIntegrals& integrals, const Basis& basis, const Options& options,
                      const SubspaceRequest& request, SubspaceBlueprint& blueprint,
                      const std::function<Index()>& available_bytes, bool is_search = true);

}  // namespace sbd
