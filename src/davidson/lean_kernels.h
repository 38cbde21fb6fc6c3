// The kernels of a LeanStore.
#pragma once

#include <array>

#include "davidson/operator.h"
#include "device/atomics.h"
#include "device/buffer.h"

namespace sbd {

inline constexpr int max_lean_vectors = 24;

/// The first vectors of a store, and then their images.
struct LeanVectors {
  std::array<AnyVector, std::size_t{2} * max_lean_vectors> all;
  int count;
};

/// With r = sum_k weights[k] all[k], writes the correction t, and returns this rank's part of r.r and r.t.
Sums precondition_lean(Device& device, Operator& hamiltonian, const LeanVectors& vectors,
                       std::span<const double> weights, double theta, double energy_unit, AnyVector correction);

/// targets[j] = sum_k weights[j * count + k] sources[k]. They may be the same vectors.
void combine_lean(Device& device, Index length, const LeanVectors& sources, std::span<const double> weights,
                  const LeanVectors& targets);

}  // namespace sbd
