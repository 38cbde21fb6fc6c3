#include "device/kernels.h"
#include "device/sparse.h"

namespace sbd::gpu {
namespace {

template <class T>
inline constexpr int slab_width = slab_bytes / sizeof(T);

/// A lane's share of a slab's row: one 16-byte load.
template <class T>
struct alignas(16) Packet {
  static constexpr int size = 16 / sizeof(T);
  T values[size];
};

template <class T>
struct PackSlabs {
  StridedVectors<const T> in;
  int columns;
  int count;
  T* slabs;

  SBD_HOST_DEVICE void operator()(Index slab_row, int v) const {
    const Index vector = slab_row / columns * slab_width<T> + v;
    slabs[slab_row * slab_width<T> + v] = vector < count ? in.at(slab_row % columns, vector) : T{0};
  }
};

/// A warp per row of the matrix; blockIdx.y is the slab. The lanes fetch 32 nonzeros together and pass them round.
template <class T>
__global__ void multiply_slabs(SparseProduct<T> product, const Packet<T>* slabs) {
  const SparseMatrix<T>& matrix = product.matrix;
  const int lane = threadIdx.x % 32;
  const Index row = (Index{blockIdx.x} * block_threads + threadIdx.x) / 32;
  if (row >= matrix.rows) return;
  const Packet<T>* slab = slabs + Index{blockIdx.y} * matrix.columns * 32 + lane;
  Packet<T> sums{};
  const Index end = matrix.starts[row + 1];
  for (Index first = matrix.starts[row]; first < end; first += 32) {
    const int own_index = first + lane < end ? matrix.indices[first + lane] : 0;
    const T own_value = first + lane < end ? matrix.values[first + lane] : T{0};
    const int fetched = min(end - first, Index{32});
#pragma unroll 8
    for (int k = 0; k < fetched; ++k) {
      const Packet<T> packet = slab[Index{__shfl_sync(~0U, own_index, k)} * 32];
      const T value = __shfl_sync(~0U, own_value, k);
      for (int i = 0; i < Packet<T>::size; ++i) sums.values[i] += value * packet.values[i];
    }
  }
  for (int i = 0; i < Packet<T>::size; ++i) {
    const int vector = blockIdx.y * slab_width<T> + lane * Packet<T>::size + i;
    if (vector >= product.count) break;
    T& out = product.out.at(row, vector);
    out = product.overwrite ? sums.values[i] : out + sums.values[i];
  }
}

}  // namespace

template <class T>
void add_sparse_product(Device& device, const SparseProduct<T>& product, const Buffer<std::byte>& scratch) {
  const Context& context = *device.gpu();
  const SparseMatrix<T>& matrix = product.matrix;
  const Index batch = std::min<Index>(scratch.size() / slab_bytes / matrix.columns, 1024) * slab_width<T>;
  T* slabs = reinterpret_cast<T*>(scratch.data());
  for (Index first = 0; first < product.count; first += batch) {
    const SparseProduct<T> part = product.slice(first, batch);
    const dim3 blocks(ceil_div(Index{matrix.rows} * 32, block_threads), ceil_div(part.count, slab_width<T>));
    sbd::for_each<slab_width<T>>(device, Index{blocks.y} * matrix.columns,
                                 PackSlabs<T>{part.in, matrix.columns, part.count, slabs});
    multiply_slabs<<<blocks, block_threads, 0, context.stream()>>>(part, reinterpret_cast<const Packet<T>*>(slabs));
    context.check_launch();
  }
}

template void add_sparse_product(Device&, const SparseProduct<float>&, const Buffer<std::byte>&);
template void add_sparse_product(Device&, const SparseProduct<double>&, const Buffer<std::byte>&);

}  // namespace sbd::gpu
