// The reference that the solver is tested against. It shares no rules, links or signs with the library: every matrix
// element comes from applying ladder operators to determinants, one at a time.
#pragma once

#include <array>
#include <span>
#include <vector>

#include "sbd/basis/basis.h"
#include "sbd/chemistry/integrals.h"
#include "sbd/solver/result.h"

namespace sbd::test {

using Vector = std::vector<double>;

double dot(std::span<const double> left, std::span<const double> right);

struct Spectrum {
  Vector values;  ///< Ascending.
  std::vector<Vector> vectors;
};

/// A real symmetric matrix over a basis, as a sum of entries.
class Matrix {
 public:
  /// `shift` times the identity.
  Matrix(Index size, double shift) : diagonal_(size, shift) {}

  void add(Index row, Index column, double value);

  [[nodiscard]] const Vector& diagonal() const { return diagonal_; }
  [[nodiscard]] Vector apply(std::span<const double> vector) const;
  [[nodiscard]] double expectation(std::span<const double> vector) const { return dot(vector, apply(vector)); }

  /// |A v - value v|.
  [[nodiscard]] double residual(std::span<const double> vector, double value) const;

  /// By dense diagonalization, for some hundreds of determinants.
  [[nodiscard]] Spectrum spectrum() const;

  /// By Lanczos' method from a random vector, for some ten thousand determinants.
  [[nodiscard]] double lowest_eigenvalue() const;

 private:
  struct Entry {
    std::int32_t row;
    std::int32_t column;
    double value;
  };
  Vector diagonal_;
  std::vector<Entry> off_diagonal_;
};

/// H and S^2, projected onto the basis, with PySCF's signs.
Matrix hamiltonian(const Integrals& integrals, const Basis& basis);
Matrix spin_square(const Basis& basis);

DensityMatrices density_matrices(const Basis& basis, std::span<const double> amplitudes);

/// The energy that the density matrices give when contracted with the integrals.
double contract(const Integrals& integrals, const DensityMatrices& matrices);

}  // namespace sbd::test
