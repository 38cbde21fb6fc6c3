#pragma once

#include <array>
#include <memory>

#include "models/electronic/direct/direct.h"
#include "models/electronic/factored/string_hamiltonian.h"
#include "models/electronic/subspaces/subspace.h"
#include "space/products/partition.h"

namespace sbd {

/// The choices that a blueprint makes for a product basis.
struct ProductDesign {
  Engine engine = Engine::factored;
  std::array<Storage, 2> storage{};  ///< Of H_a and H_b.
  bool mixed_precision = false;
  StringLength string_length = StringLength::fixed;  ///< For the direct engine.
};

std::unique_ptr<Subspace> make_product_subspace(const Team& team, const DeviceIntegrals& integrals,
                                                const Partition& partition, const ProductDesign& design);

std::unique_ptr<SubspaceBlueprint> make_product_blueprint(const Basis& basis, const SubspaceRequest& request);

}  // namespace sbd
