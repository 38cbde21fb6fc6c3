// Integrals from the dense or packed arrays that other programs hold.
#pragma once

#include <array>
#include <vector>

#include "sbd/chemistry/integrals.h"

namespace sbd {

/// Someone else's array of any layout.
struct ArrayView {
  const double* data;
  std::vector<Index> shape;
  std::vector<Index> strides{};  ///< In elements. Without them, the last index is the fastest.
};

/// `h1` has the shape (L, L). `eri` is (pq|rs) in chemists' order, with the shape (L, L, L, L) or (L^2, L^2), or in
/// PySCF's 4-fold or 8-fold packing. Elements that symmetry makes equal are averaged. Throws InputError if they differ
/// by more than rounding, or for another shape.
Integrals integrals_from_arrays(const ArrayView& h1, const ArrayView& eri, double constant = 0);

/// For unrestricted orbitals, in PySCF's order: alpha and beta; alpha-alpha, alpha-beta and beta-beta.
Integrals unrestricted_integrals_from_arrays(const std::array<ArrayView, 2>& h1, const std::array<ArrayView, 3>& eri,
                                             double constant = 0);

}  // namespace sbd
