// The direct engine: a product with H, excitation by excitation. Each element comes from the Slater-Condon rules when
// it is needed. It has no arithmetic in common with the factored product, so each checks the other.
#pragma once

#include <memory>

#include "models/electronic/integrals/device_integrals.h"
#include "space/products/links.h"
#include "space/products/terms.h"

namespace sbd {

/// `fixed` takes the kernels for strings of 32, 64 or 128 bits where one of those is wide enough.
enum class StringLength : std::uint8_t { fixed, run_time };

/// All of H but its diagonal, in FP64 only. The device, integrals and partition must outlive it.
std::unique_ptr<Terms> make_direct(Device& device, const DeviceIntegrals& integrals, const LocalPartition& partition,
                                   const LocalLinks& links, StringLength length);

}  // namespace sbd
