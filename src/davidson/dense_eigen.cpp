#include "davidson/dense_eigen.h"

#include <Eigen/Eigenvalues>

#include "sbd/core/error.h"

namespace sbd {

void throw_overflow() { throw Error("the Hamiltonian overflowed; its coefficients are too large"); }

Spectrum diagonalize(const Eigen::MatrixXd& matrix) {
  const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> solver(matrix);
  if (solver.info() != Eigen::Success || !solver.eigenvalues().allFinite()) throw_overflow();
  return {solver.eigenvalues(), solver.eigenvectors()};
}

}  // namespace sbd
