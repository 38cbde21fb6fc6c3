#include "device/gpu/gpu_vector_kernels.h"

#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_scan.cuh>

#include "device/gpu/thrust_for_each.h"
#include "device/kernels.h"

namespace sbd::gpu {
namespace {

constexpr int vectors_per_pass = 8;

/// Takes so many vectors and `Others` of the others at once; blockIdx.y and blockIdx.z count those passes.
template <int Others>
__global__ void add_dots(Vectors vectors, Vectors others, double* products) {
  const int first = blockIdx.y * vectors_per_pass;
  const int first_other = blockIdx.z * Others;
  double sums[vectors_per_pass][Others] = {};
  for (Index i = Index{blockIdx.x} * block_threads + threadIdx.x; i < vectors.length; i += gridDim.x * block_threads) {
    double factors[Others];
#pragma unroll
    for (int k = 0; k < Others; ++k)
      factors[k] = others.data[min(first_other + k, others.count - 1) * others.length + i];
#pragma unroll
    for (int j = 0; j < vectors_per_pass; ++j) {
      const double value = vectors.data[min(first + j, vectors.count - 1) * vectors.length + i];
#pragma unroll
      for (int k = 0; k < Others; ++k) sums[j][k] += value * factors[k];
    }
  }
#pragma unroll
  for (int jk = 0; jk < vectors_per_pass * Others; ++jk) {
    const int j = first + jk / Others;
    const int k = first_other + jk % Others;
    const double sum = Lanes<32>{}.sum(sums[jk / Others][jk % Others]);
    if (threadIdx.x % 32 == 0 && j < vectors.count && k < others.count)
      atomicAdd(products + k * vectors.count + j, sum);
  }
}

struct Combine {
  Vectors vectors;
  const double* weights;
  double* x;

  __device__ void operator()(Index i) const {
    double sum = weights[vectors.count] * x[i];
#pragma unroll 4
    for (int j = 0; j < vectors.count; ++j) sum += weights[j] * vectors.data[j * vectors.length + i];
    x[i] = sum;
  }
};

}  // namespace

void dots(const Context& context, const Vectors& vectors, const Vectors& others, double* products) {
  SBD_CHECK_CUDA(cudaMemsetAsync(products, 0, sizeof(double) * vectors.count * others.count, context.stream()));
  constexpr int few = 4;
  constexpr int per_thread = 8;  // Fewer elements would not repay the sums over a warp.
  const dim3 blocks(blocks_for(context, ceil_div(vectors.length + 1, per_thread), 2),
                    ceil_div(vectors.count, vectors_per_pass), ceil_div(others.count, few));
  (others.count == 1 ? add_dots<1> : add_dots<few>)<<<blocks, block_threads, 0, context.stream()>>>(vectors, others,
                                                                                                    products);
  context.check_launch();
}

void combine(const Context& context, const Vectors& vectors, const double* weights, double* x) {
  thrust_for_each(context, vectors.length, Combine{vectors, weights, x});
}

void accumulate(Device& device, Index* counts, Index length) {
  const cudaStream_t stream = device.gpu()->stream();
  std::size_t bytes = 0;
  SBD_CHECK_CUDA(cub::DeviceScan::InclusiveSum(nullptr, bytes, counts, counts, length, stream));
  const Buffer<std::byte> scratch(device, static_cast<Index>(bytes));
  SBD_CHECK_CUDA(cub::DeviceScan::InclusiveSum(scratch.data(), bytes, counts, counts, length, stream));
}

void sort(Device& device, Word* keys, int* values, Index count, int bits) {
  if (count == 0 || bits == 0) return;
  const cudaStream_t stream = device.gpu()->stream();
  const Buffer<Word> other_keys(device, count);
  const Buffer<int> other_values(device, count);
  cub::DoubleBuffer<Word> both_keys(keys, other_keys.data());
  cub::DoubleBuffer<int> both_values(values, other_values.data());
  std::size_t bytes = 0;
  SBD_CHECK_CUDA(cub::DeviceRadixSort::SortPairs(nullptr, bytes, both_keys, both_values, count, 0, bits, stream));
  const Buffer<std::byte> scratch(device, static_cast<Index>(bytes));
  SBD_CHECK_CUDA(
      cub::DeviceRadixSort::SortPairs(scratch.data(), bytes, both_keys, both_values, count, 0, bits, stream));
  if (both_keys.Current() != keys) copy(device, both_keys.Current(), count, keys);
  if (both_values.Current() != values) copy(device, both_values.Current(), count, values);
}

}  // namespace sbd::gpu
