#include "device/sparse.h"

#include <omp.h>

#include <algorithm>
#include <array>

#include "core/simd.h"
#include "flags/use_cuda.h"

namespace sbd {
namespace {

constexpr int registers_per_slab = 4;

Index cpu_slab_bytes() { return Index{registers_per_slab} * simd::register_bytes(); }

/// Rows lie too far apart for the processor to see a pattern, so they are fetched this many ahead.
constexpr int rows_ahead = 2;

template <class T>
void pack_slab(const SparseProduct<T>& part, int slab_width, T* slab) {
  for (Index column = 0; column < part.matrix.columns; ++column) {
    T* packed = slab + column * slab_width;
    if (part.in.vector_stride == 1) {
      std::copy_n(&part.in.at(column, 0), part.count, packed);
    } else {
      for (int v = 0; v < part.count; ++v) packed[v] = part.in.at(column, v);
    }
    std::fill(packed + part.count, packed + slab_width, T{0});
  }
}

template <class T, int Bytes>
void multiply_slab(const SparseProduct<T>& part, int first_row, int end_row, const T* slab) {
  using Register = simd::Register<T, Bytes>;
  constexpr Index slab_width = Index{registers_per_slab} * Register::lanes;
  const auto [matrix, in, out, count, overwrite] = part;
  const bool whole_registers = out.vector_stride == 1 && count == slab_width;
  for (int row = first_row; row < end_row; ++row) {
    for (int r = 0; r < registers_per_slab && whole_registers; ++r) {
      __builtin_prefetch(&out.at(std::min(row + rows_ahead, end_row - 1), r * Register::lanes), 1);
    }
    typename Register::Type sums[registers_per_slab] = {};
    for (Index k = matrix.starts[row]; k < matrix.starts[row + 1]; ++k) {
      const T* packed = slab + matrix.indices[k] * slab_width;
      for (int r = 0; r < registers_per_slab; ++r) {
        sums[r] += matrix.values[k] * Register::at(packed + r * Register::lanes);
      }
    }
    if (whole_registers) {
      for (int r = 0; r < registers_per_slab; ++r) {
        auto& target = Register::at(&out.at(row, r * Register::lanes));
        target = overwrite ? sums[r] : target + sums[r];
      }
      continue;
    }
    std::array<T, slab_width> results;
    for (int r = 0; r < registers_per_slab; ++r) Register::at(&results[r * Register::lanes]) = sums[r];
    for (int v = 0; v < count; ++v) out.at(row, v) = overwrite ? results[v] : out.at(row, v) + results[v];
  }
}

template <class T>
void add_on_cpu(const SparseProduct<T>& product, const Buffer<std::byte>& scratch) {
  const auto slab_width = static_cast<int>(cpu_slab_bytes() / sizeof(T));
  const Index slabs = ceil_div(product.count, slab_width);
  const Index thread_bytes = product.matrix.columns * cpu_slab_bytes();
  const auto threads = static_cast<int>(std::min<Index>(omp_get_max_threads(), scratch.size() / thread_bytes));
  const Index parts = threads == 1 ? 1 : ceil_div(Index{2} * threads, slabs);  // Of the rows, when slabs are few.
#pragma omp parallel for schedule(dynamic) num_threads(threads)
  for (Index task = 0; task < slabs * parts; ++task) {
    const SparseProduct<T> part = product.slice(task / parts * slab_width, slab_width);
    const auto row_at = [&](Index share) { return static_cast<int>(part.matrix.rows * share / parts); };
    T* slab = reinterpret_cast<T*>(scratch.data() + omp_get_thread_num() * thread_bytes);
    simd::dispatch([&](auto bytes) {
      pack_slab(part, slab_width, slab);
      multiply_slab<T, bytes>(part, row_at(task % parts), row_at(task % parts + 1), slab);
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
void SparseMultiplier::add(const SparseProduct<T>& product) const {
  if (product.matrix.rows == 0 || product.matrix.columns == 0 || product.count == 0) return;
  if constexpr (build::use_cuda) {
    if (device_.gpu() != nullptr) return gpu::add_sparse_product(device_, product, scratch_);
  }
  add_on_cpu(product, scratch_);
}

template void SparseMultiplier::add(const SparseProduct<float>&) const;
template void SparseMultiplier::add(const SparseProduct<double>&) const;

}  // namespace sbd
