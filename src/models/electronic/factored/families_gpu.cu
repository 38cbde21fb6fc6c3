// The product with families on tensor cores. A warp takes 32 consecutive targets, of whichever families, and a slab of
// 256 bytes of the vectors. Its part of H is block diagonal, and is gathered from W as it is needed.
#include "device/gpu/tensor_core.h"
#include "device/kernels.h"
#include "models/electronic/factored/families.h"

namespace sbd::gpu {
namespace {

constexpr int warp_targets = 32;
constexpr int family_threads = 128;

/// What a lane loads, and adds atomically, at once. Eight chunks make a part of a slab, and are the columns of as many
/// products as each has numbers.
template <class T>
struct alignas(sizeof(T) == 4 ? 16 : 8) Chunk {
  static constexpr int size = sizeof(T) == 4 ? 4 : 1;
  static constexpr int per_slab = 256 / sizeof(T);
  static constexpr int parts = per_slab / 8 / size;
  T values[size];

  /// Where a column lies. Those that four lanes hold of the result are adjacent.
  __device__ static int start(int part, int column) { return (part * 8 + column % 2 * 4 + column / 2) * size; }

  __device__ void add_to(T* out) const {
#if __CUDA_ARCH__ >= 900
    if constexpr (size == 4) {
      atomicAdd(reinterpret_cast<float4*>(out), float4{values[0], values[1], values[2], values[3]});
    } else
#endif
    {
      for (int i = 0; i < size; ++i) atomicAdd(out + i, values[i]);
    }
  }
};

template <class T>
struct Operands {
  const Member* targets;
  int target_count;
  const Member* sources;
  const T* matrix;
  int pairs;
  const T* in;
  Index in_stride;
  T* out;
  Index out_stride;
  int count;
};

template <class T>
__global__ void __launch_bounds__(family_threads, 4) multiply_families(const __grid_constant__ Operands<T> operands) {
  constexpr int size = Chunk<T>::size;
  constexpr int parts = Chunk<T>::parts;
  const int group = threadIdx.x % 32 / 4;
  const int member = threadIdx.x % 4;
  const int first_target = (blockIdx.x * (family_threads / 32) + threadIdx.x / 32) * warp_targets;
  if (first_target >= operands.target_count) return;
  const int first_vector = blockIdx.y * Chunk<T>::per_slab;
  const int vectors = operands.count - first_vector;

  Member own[4];
#pragma unroll
  for (int i = 0; i < 4; ++i) {
    own[i] = operands.targets[min(first_target + 8 * i + group, operands.target_count - 1)];
  }
  const int begin = __shfl_sync(~0U, own[0].first_source, 0);
  const int end = __shfl_sync(~0U, own[3].first_source + own[3].sources, 31);

  T sums[2][parts][size][4] = {};  // By 16 targets, part of the slab, and number of a chunk.
  Member next[2] = {operands.sources[min(begin + member, end - 1)], operands.sources[min(begin + member + 4, end - 1)]};
  for (int step = begin; step < end; step += 8) {
    T a[2][4];
    Chunk<T> b[2][parts] = {};
#pragma unroll
    for (int k = 0; k < 2; ++k) {
      const int number = step + member + 4 * k;
      const Member source = next[k];
      next[k] = operands.sources[min(number + 8, end - 1)];
      const T* row = operands.in + source.string * operands.in_stride + first_vector;
#pragma unroll
      for (int part = 0; part < parts; ++part) {
        const int start = Chunk<T>::start(part, group);
        if (number < end && start < vectors) b[k][part] = *reinterpret_cast<const Chunk<T>*>(row + start);
      }
#pragma unroll
      for (int i = 0; i < 4; ++i) {
        const bool is_kin = static_cast<unsigned>(number - own[i].first_source) < own[i].sources;
        const T element = is_kin ? __ldg(operands.matrix + source.pair() * operands.pairs + own[i].pair()) : 0;
        a[i / 2][i % 2 + 2 * k] =
            flip_sign(to_operand(element), static_cast<unsigned>(own[i].code ^ source.code) << 31);
      }
    }
#pragma unroll
    for (int part = 0; part < parts; ++part) {
#pragma unroll
      for (int j = 0; j < size; ++j) {
        const T column[2] = {to_operand(b[0][part].values[j]), to_operand(b[1][part].values[j])};
        multiply_add(a[0], column, sums[0][part][j]);
        multiply_add(a[1], column, sums[1][part][j]);
      }
    }
  }

#pragma unroll
  for (int i = 0; i < 4; ++i) {
    if (first_target + 8 * i + group >= operands.target_count) continue;
    T* row = operands.out + own[i].string * operands.out_stride + first_vector;
#pragma unroll
    for (int k = 0; k < 2 * parts; ++k) {
      const int start = Chunk<T>::start(k / 2, 2 * member + k % 2);
      Chunk<T> result;
      bool is_zero = true;  // The first vectors of a solve mostly are.
#pragma unroll
      for (int j = 0; j < size; ++j) {
        result.values[j] = sums[i / 2][k / 2][j][i % 2 * 2 + k % 2];
        is_zero = is_zero && result.values[j] == 0;
      }
      if (start < vectors && !is_zero) result.add_to(row + start);
    }
  }
}

/// For vectors whose elements of one string are adjacent.
template <class T>
void launch_families(const Context& context, const FamilyProduct<T>& product) {
  constexpr Index most_vectors = Index{65535} * Chunk<T>::per_slab;
  const auto targets = static_cast<int>(product.table.targets.size());
  for (Index first = 0; first < product.count; first += most_vectors) {
    const auto count = static_cast<int>(std::min(most_vectors, product.count - first));
    const dim3 blocks(ceil_div(targets, family_threads / 32 * warp_targets), ceil_div(count, Chunk<T>::per_slab));
    multiply_families<T><<<blocks, family_threads, 0, context.stream()>>>(
        {product.table.targets.data(), targets, product.table.sources(), product.matrix, product.pairs,
         product.in.data + first, product.in.element_stride, product.out.data + first, product.out.element_stride,
         count});
    context.check_launch();
  }
}

/// A thread moves four vectors' elements of one string, which are adjacent once they are packed.
template <class T, bool Back>
struct Transpose4 {
  StridedVectors<T> far;
  T* packed;
  Index strings;
  int width;

  __device__ void operator()(Index i) const {
    for (Index v = i / strings * 4, last = v + 4; v < last; ++v) {
      T& near = packed[i % strings * width + v];
      Back ? far.at(i % strings, v) += near : near = far.at(i % strings, v);
    }
  }
};

}  // namespace

template <class T>
void add_family_product(Device& device, const FamilyProduct<T>& product, const Buffer<std::byte>& scratch) {
  if (product.table.targets.size() == 0) return;
  if (product.in.vector_stride == 1) return launch_families(*device.gpu(), product);
  const Index sources = product.table.source_strings.size();
  const Index targets = product.table.target_strings.size();
  const Index batch = scratch.size() / sizeof(T) / (sources + targets) / 4 * 4;
  for (Index first = 0; first < product.count; first += batch) {
    const auto width = static_cast<int>(round_up(std::min(batch, product.count - first), 4));
    T* in = reinterpret_cast<T*>(scratch.data());
    T* out = in + sources * width;
    const StridedVectors<T> from{const_cast<T*>(&product.in.at(0, first)), 1, product.in.vector_stride};
    sbd::for_each(device, sources * width / 4, Transpose4<T, false>{from, in, sources, width});
    zero(device, out, targets * width);
    launch_families<T>(*device.gpu(),
                       {product.table, product.matrix, product.pairs, {in, width, 1}, {out, width, 1}, width});
    sbd::for_each(device, targets * width / 4,
                  Transpose4<T, true>{{&product.out.at(0, first), 1, product.out.vector_stride}, out, targets, width});
  }
}

template void add_family_product(Device&, const FamilyProduct<float>&, const Buffer<std::byte>&);
template void add_family_product(Device&, const FamilyProduct<double>&, const Buffer<std::byte>&);

}  // namespace sbd::gpu
