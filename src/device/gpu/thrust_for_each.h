// For nvcc only.
#pragma once

#include <thrust/execution_policy.h>
#include <thrust/for_each.h>
#include <thrust/iterator/counting_iterator.h>

#include "device/gpu/context.h"
#include "flags/use_thrust_nosync.h"
#include "sbd/core/types.h"

namespace sbd::gpu {

/// Thrust waits for the GPU after every algorithm, unless SBD_USE_THRUST_NOSYNC is on.
inline auto thrust_policy(const Context& context) {
  if constexpr (build::use_thrust_nosync) {
    return thrust::cuda::par_nosync.on(context.stream());
  } else {
    return thrust::cuda::par.on(context.stream());
  }
}

template <class Kernel>
void thrust_for_each(const Context& context, Index count, const Kernel& kernel) {
  thrust::for_each_n(thrust_policy(context), thrust::counting_iterator<Index>(0), count, kernel);
  context.check_launch();
}

}  // namespace sbd::gpu
