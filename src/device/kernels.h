// Simple kernels, written once for both back ends as functors with an SBD_HOST_DEVICE call operator.
//
// A file that includes this header is listed among the kernels in CMakeLists.txt: nvcc compiles it if there is CUDA.
#pragma once

#include <algorithm>
#include <array>
#include <functional>

#include "device/atomics.h"
#include "device/buffer.h"
#include "device/tuning.h"

#ifdef __CUDACC__
#include "device/gpu/context.h"
#endif

namespace sbd {

/// One of `Count` threads that work on the same item.
template <int Count>
struct Lanes {
  static constexpr int count = Count;
  int index;

  /// Combines the values of a warp, or of a thread alone. All lanes call it, and get the result.
  template <class Operation>
  [[nodiscard]] SBD_HOST_DEVICE double reduce(double value, [[maybe_unused]] Operation combine) const {
    static_assert(Count == 1 || Count == 32);
#ifdef __CUDA_ARCH__
    for (int distance = Count / 2; distance > 0; distance /= 2)
      value = combine(value, __shfl_xor_sync(~0U, value, distance));
#endif
    return value;
  }
  [[nodiscard]] SBD_HOST_DEVICE double sum(double value) const { return reduce(value, std::plus{}); }

  /// The total over the lanes before this one, and that over all.
  [[nodiscard]] SBD_HOST_DEVICE std::array<int, 2> scan(int value) const {
    static_assert(Count == 1 || Count == 32);
#ifdef __CUDA_ARCH__
    int so_far = value;
    for (int distance = 1; distance < Count; distance *= 2) {
      const int earlier = __shfl_up_sync(~0U, so_far, distance);
      if (index >= distance) so_far += earlier;
    }
    if constexpr (Count > 1) return {so_far - value, __shfl_sync(~0U, so_far, Count - 1)};
#endif
    return {0, value};
  }
};

#ifdef __CUDACC__
namespace gpu {

inline constexpr int block_threads = 256;

/// Enough blocks to fill the GPU several times. Their threads stride over the rest.
inline unsigned blocks_for(const Context& context, Index count, int per_multiprocessor) {
  return std::min<Index>(ceil_div(count, block_threads), per_multiprocessor * context.properties().multiProcessorCount);
}

template <int Inner, class Kernel>
__global__ void for_each_kernel(Index count, const __grid_constant__ Kernel kernel) {
  const Index stride = Index{gridDim.x} * block_threads;
  for (Index i = Index{blockIdx.x} * block_threads + threadIdx.x; i < count; i += stride) {
    if constexpr (Inner == 0) {
      kernel(i);
    } else {
      kernel(i / Inner, static_cast<int>(i % Inner));
    }
  }
}

template <int Inner, class Kernel>
void for_each(const Context& context, Index count, const Kernel& kernel) {
  if (count == 0) return;
  for_each_kernel<Inner><<<blocks_for(context, count, 256), block_threads, 0, context.stream()>>>(count, kernel);
  context.check_launch();
}

template <int Count, class Kernel>
struct InLanes {
  Kernel kernel;
  __device__ void operator()(Index i, int lane) const { kernel(i, Lanes<Count>{lane}); }
};

template <class Kernel>
__global__ void sum_kernel(Index count, const __grid_constant__ Kernel kernel, double* totals) {
  __shared__ double warp_totals[2][block_threads / 32];
  Sums sums;
  const Index stride = Index{gridDim.x} * block_threads;
  for (Index i = Index{blockIdx.x} * block_threads + threadIdx.x; i < count; i += stride) {
    const Sums terms = kernel(i);
    sums.first += terms.first;
    sums.second += terms.second;
  }
  sums = {Lanes<32>{}.sum(sums.first), Lanes<32>{}.sum(sums.second)};
  if (threadIdx.x % 32 == 0) {
    warp_totals[0][threadIdx.x / 32] = sums.first;
    warp_totals[1][threadIdx.x / 32] = sums.second;
  }
  __syncthreads();
  if (threadIdx.x >= 2) return;
  double total = 0;
  for (const double part : warp_totals[threadIdx.x]) total += part;
  atomicAdd(totals + threadIdx.x, total);
}

}  // namespace gpu
#endif

/// Calls kernel(i) for every i below `count`, in any order.
template <class Kernel>
void for_each([[maybe_unused]] Device& device, Index count, Kernel kernel) {
#ifdef __CUDACC__
  if (device.gpu() != nullptr) return gpu::for_each<0>(*device.gpu(), count, kernel);
#endif
#pragma omp parallel for schedule(static) firstprivate(kernel) if (count >= tuning::parallel_elements)
  for (Index i = 0; i < count; ++i) kernel(i);
}

/// The same, for calls that are long or of uneven length.
template <class Kernel>
void for_each_task([[maybe_unused]] Device& device, Index count, Kernel kernel) {
#ifdef __CUDACC__
  if (device.gpu() != nullptr) return gpu::for_each<0>(*device.gpu(), count, kernel);
#endif
#pragma omp parallel for schedule(dynamic, 8) firstprivate(kernel) if (count > 8)
  for (Index i = 0; i < count; ++i) kernel(i);
}

/// Calls kernel(i, j) for every i below `count` and j below Inner. Consecutive j run as neighbouring threads or lanes.
template <int Inner, class Kernel>
void for_each([[maybe_unused]] Device& device, Index count, Kernel kernel) {
#ifdef __CUDACC__
  if (device.gpu() != nullptr) return gpu::for_each<Inner>(*device.gpu(), count * Inner, kernel);
#endif
#pragma omp parallel for schedule(static) firstprivate(kernel) if (count * Inner >= tuning::parallel_elements)
  for (Index i = 0; i < count; ++i) {
    for (int j = 0; j < Inner; ++j) kernel(i, j);
  }
}

/// Calls kernel(i, lanes) for every i below `count`: with `Count` threads on a GPU, and with one on the CPU.
template <int Count, class Kernel>
void for_each_in_lanes([[maybe_unused]] Device& device, Index count, Kernel kernel) {
#ifdef __CUDACC__
  if (device.gpu() != nullptr) {
    return gpu::for_each<Count>(*device.gpu(), count * Count, gpu::InLanes<Count, Kernel>{kernel});
  }
#endif
#pragma omp parallel for schedule(guided, 4) firstprivate(kernel) if (count > 16)
  for (Index i = 0; i < count; ++i) kernel(i, Lanes<1>{0});
}

/// Adds the Sums that kernel(i) returns to totals[0] and totals[1], in the device's memory.
template <class Kernel>
void add_sums([[maybe_unused]] Device& device, Index count, Kernel kernel, double* totals) {
  if (count == 0) return;
#ifdef __CUDACC__
  if (const gpu::Context* context = device.gpu()) {
    gpu::sum_kernel<<<gpu::blocks_for(*context, count, 8), gpu::block_threads, 0, context->stream()>>>(count, kernel,
                                                                                                       totals);
    return context->check_launch();
  }
#endif
  double first = 0;
  double second = 0;
#pragma omp parallel for schedule(static) firstprivate(kernel) reduction(+ : first, second) \
    if (count >= tuning::parallel_elements)
  for (Index i = 0; i < count; ++i) {
    const Sums terms = kernel(i);
    first += terms.first;
    second += terms.second;
  }
  totals[0] += first;
  totals[1] += second;
}

/// The same totals, on the host.
template <class Kernel>
Sums sums_of(Device& device, Index count, Kernel kernel) {
  const Buffer<double> totals = zeros<double>(device, 2);
  add_sums(device, count, kernel, totals.data());
  const std::vector<double> sums = download(device, totals);
  return {sums[0], sums[1]};
}

}  // namespace sbd
