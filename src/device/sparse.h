#pragma once

#include <algorithm>

#include "device/buffer.h"

namespace sbd {

/// Compressed sparse rows.
template <class T>
struct SparseMatrix {
  const Index* starts;
  const int* indices;
  const T* values;
  int rows;
  int columns;
};

/// The rows or the columns of a dense matrix, as a set of vectors.
template <class T>
struct StridedVectors {
  T* data;
  Index element_stride;
  Index vector_stride;

  [[nodiscard]] SBD_HOST_DEVICE T& at(Index element, Index vector) const {
    return data[element * element_stride + vector * vector_stride];
  }
};

/// out += matrix in, for `count` vectors.
template <class T>
struct SparseProduct {
  SparseMatrix<T> matrix;
  StridedVectors<const T> in;
  StridedVectors<T> out;
  int count;
  bool overwrite = false;  ///< Take out to be zero. The matrix must then have a column.

  /// The part for up to `most` vectors from `first` on.
  [[nodiscard]] SparseProduct slice(Index first, Index most) const {
    SparseProduct part = *this;
    part.in.data = &in.at(0, first);
    part.out.data = &out.at(0, first);
    part.count = static_cast<int>(std::min(most, count - first));
    return part;
  }
};

/// Multiplies many vectors by a sparse matrix. It packs them into slabs that are narrow enough to stay in a cache while
/// the matrix streams past.
class SparseMultiplier {
 public:
  SparseMultiplier(Device& device, int most_columns);

  template <class T>
  void add(const SparseProduct<T>& product) const;

  [[nodiscard]] static Index scratch_bytes(bool on_gpu, int most_columns);

 private:
  Device& device_;
  Buffer<std::byte> scratch_;
};

namespace gpu {

inline constexpr int slab_bytes = 512;

template <class T>
void add_sparse_product(Device& device, const SparseProduct<T>& product, const Buffer<std::byte>& scratch);

}  // namespace gpu
}  // namespace sbd
