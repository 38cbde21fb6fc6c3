#pragma once

#include <memory>

#include "space/products/links.h"
#include "space/products/terms.h"

namespace sbd {

/// The off-diagonal part of S^2: minus the sum over p != q of E^alpha_pq E^beta_qp.
std::unique_ptr<Terms> make_spin_exchange(Device& device, const LocalPartition& partition, const LocalLinks& links);

}  // namespace sbd
