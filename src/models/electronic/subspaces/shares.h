#pragma once

#include <algorithm>

#include "space/products/partition.h"

namespace sbd {

/// Sizes for the busiest rank. Cyclic dealing gives no rank more than its share of an irrep's tiles, rounded up.
class Shares {
 public:
  explicit Shares(const Partition& partition) : partition_(partition) {}

  [[nodiscard]] double strings(Spin spin, int irrep, int parts = 1) const {
    return static_cast<double>(ceil_div(partition_.axis(spin).all(irrep).tiles().size(), parts) * tile_width);
  }

  /// The elements of a sector, when its rows and its columns are cut into so many parts.
  [[nodiscard]] double elements(const Sector& sector, int row_parts, int column_parts) const {
    return sum([&](int irrep) {
      return strings(Spin::alpha, irrep, row_parts) * strings(Spin::beta, irrep ^ sector.irrep, column_parts);
    });
  }

  [[nodiscard]] double largest(int row_parts, int column_parts) const {
    double most = 0;
    for (const Sector& sector : partition_.sectors()) most = std::max(most, elements(sector, row_parts, column_parts));
    return most;
  }

  /// The elements of one rank's part of the one-spin Hamiltonian, if it is dense.
  [[nodiscard]] double square(Spin spin, int parts) const {
    return sum([&](int irrep) { return strings(spin, irrep) * strings(spin, irrep, parts); });
  }

  template <class Term>
  [[nodiscard]] double sum(Term term) const {
    double total = 0;
    for (int irrep = 0; irrep < partition_.irreps(); ++irrep) total += term(irrep);
    return total;
  }

 private:
  const Partition& partition_;
};

}  // namespace sbd
