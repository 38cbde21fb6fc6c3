#include "sbd/linalg/sparse.h"

#include <omp.h>

#include <algorithm>
#include <array>

#include "sbd/core/build_flags.h"
#include "sbd/core/simd.h"

namespace sbd {
namespace {

constexpr int registers_per_slab = 4;

Index cpu_slab_bytes() { return Index{registers_per_slab} * simd::register_bytes(); }

template <class T>
void pack_slab(StridedVectors<const T> in, int columns, int width, int slab_width, T* slab) {
  for (Index column = 0; column < columns; ++column) {
    T* packed = slab + column * slab_width;
    for (int v = 0; v < width; ++v) packed[v] = in.at(column, v);
    std::fill(packed + width, packed + slab_width, T{0});
  }
}

template <class T, int Bytes>
void multiply_slab(SparseMatrix<T> matrix, int first_row, int end_row, const T* slab, StridedVectors<T> out,
                   int width) {
  using Register = simd::Register<T, Bytes>;
  constexpr Index slab_width = Index{registers_per_slab} * Register::lanes;
  for (int row = first_row; row < end_row; ++row) {
    typename Register::Type sums[registers_per_slab] = {};
    for (Index k = matrix.starts[row]; k < matrix.starts[row + 1]; ++k) {
      const T* packed = slab + matrix.indices[k] * slab_width;
      for (int r = 0; r < registers_per_slab; ++r) {
        sums[r] += matrix.values[k] * Register::at(packed + r * Register::lanes);
      }
    }
    std::array<T, slab_width> results;
    for (int r = 0; r < registers_per_slab; ++r) Register::at(&results[r * Register::lanes]) = sums[r];
    for (int v = 0; v < width; ++v) out.at(row, v) += results[v];
  }
}

template <class T>
void add_on_cpu(SparseMatrix<T> matrix, StridedVectors<const T> in, StridedVectors<T> out, int count,
                const Buffer<std::byte>& scratch) {
  const auto slab_width = static_cast<int>(cpu_slab_bytes() / sizeof(T));
  const Index slabs = ceil_div(count, slab_width);
  const Index thread_bytes = matrix.columns * cpu_slab_bytes();
  const auto threads = static_cast<int>(std::min<Index>(omp_get_max_threads(), scratch.size() / thread_bytes));
  const Index parts = threads == 1 ? 1 : ceil_div(Index{2} * threads, slabs);  // Of the rows, when slabs are few.
#pragma omp parallel for schedule(dynamic) num_threads(threads)
  for (Index task = 0; task < slabs * parts; ++task) {
    const Index first = task / parts * slab_width;
    const auto width = static_cast<int>(std::min<Index>(slab_width, count - first));
    const auto row_at = [&](Index part) { return static_cast<int>(matrix.rows * part / parts); };
    T* slab = reinterpret_cast<T*>(scratch.data() + omp_get_thread_num() * thread_bytes);
    simd::dispatch([&](auto bytes) {
      pack_slab<T>({&in.at(0, first), in.element_stride, in.vector_stride}, matrix.columns, width, slab_width, slab);
      multiply_slab<T, bytes>(matrix, row_at(task % parts), row_at(task % parts + 1), slab,
                              {&out.at(0, first), out.element_stride, out.vector_stride}, width);
    });
  }
}

}  // namespace

Index SparseMultiplier::scratch_bytes(bool on_gpu, int most_columns) {
  return most_columns * (on_gpu ? Index{4} * gpu::slab_bytes : omp_get_max_threads() * cpu_slab_bytes());
}

SparseMultiplier::SparseMultiplier(Device& device, int most_columns)
    : device_(device), scratch_(device, scratch_bytes(device.gpu() != nullptr, most_columns)) {}

template <class T>
void SparseMultiplier::add(SparseMatrix<T> matrix, StridedVectors<const T> in, StridedVectors<T> out, int count) const {
  if (matrix.rows == 0 || matrix.columns == 0 || count == 0) return;
  if constexpr (build::use_cuda) {
    if (device_.gpu() != nullptr) return gpu::add_sparse_product(device_, matrix, in, out, count, scratch_);
  }
  add_on_cpu(matrix, in, out, count, scratch_);
}

template void SparseMultiplier::add(SparseMatrix<float>, StridedVectors<const float>, StridedVectors<float>, int) const;
template void SparseMultiplier::add(SparseMatrix<double>, StridedVectors<const double>, StridedVectors<double>,
                                    int) const;

}  // namespace sbd
