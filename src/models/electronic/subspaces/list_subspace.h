// A list of determinants as a dense core and a sparse fringe. Elements within the core come from the operators of a
// product basis, applied to a vector that is zero outside the list. All others are found one by one.
#pragma once

#include <memory>

#include "models/electronic/subspaces/subspace.h"
#include "space/lists/list_partition.h"

namespace sbd {

/// `core` is the subspace of the partition's core product, without spin flip, or null. A rank stores elements
/// of H in at most `store_bytes`. Collective.
std::unique_ptr<Subspace> make_list_subspace(const Team& team, const DeviceIntegrals& integrals,
                                             std::shared_ptr<const ListPartition> partition,
                                             std::unique_ptr<Subspace> core, Index store_bytes);

std::unique_ptr<SubspaceBlueprint> make_list_blueprint(const Team& team, const Basis& basis,
                                                       const SubspaceRequest& request);

}  // namespace sbd
