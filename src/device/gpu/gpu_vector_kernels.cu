#include "device/gpu/gpu_vector_kernels.h"

#include <cub/block/block_reduce.cuh>
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_scan.cuh>

#include "device/gpu/thrust_for_each.h"
#include "device/kernels.h"

namespace sbd::gpu {
namespace {

constexpr int vectors_per_pass = 8;

/// Reads x once for every `vectors_per_pass` vectors; blockIdx.y counts those passes.
__global__ void add_dots(Vectors vectors, const double* x, double* products) {
  using BlockReduce = cub::BlockReduce<double, block_threads>;
  __shared__ BlockReduce::TempStorage storage[vectors_per_pass];
  const int first = blockIdx.y * vectors_per_pass;
  double sums[vectors_per_pass] = {};
  for (Index i = Index{blockIdx.x} * block_threads + threadIdx.x; i < vectors.length; i += gridDim.x * block_threads) {
    const double factor = x[i];
#pragma unroll
    for (int j = 0; j < vectors_per_pass; ++j) {
      if (first + j < vectors.count) sums[j] += vectors.data[(first + j) * vectors.length + i] * factor;
    }
  }
#pragma unroll
  for (int j = 0; j < vectors_per_pass; ++j) {
    if (first + j >= vectors.count) break;
    const double sum = BlockReduce(storage[j]).Sum(sums[j]);
    if (threadIdx.x == 0) atomicAdd(products + first + j, sum);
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

void dots(const Context& context, const Vectors& vectors, const double* x, double* products) {
  SBD_CHECK_CUDA(cudaMemsetAsync(products, 0, vectors.count * sizeof(double), context.stream()));
  const dim3 blocks(blocks_for(context, vectors.length, 4), ceil_div(vectors.count, vectors_per_pass));
  add_dots<<<blocks, block_threads, 0, context.stream()>>>(vectors, x, products);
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
