#pragma once

#include <Eigen/Core>

namespace sbd {

/// Ascending, with the eigenvectors as columns.
struct Spectrum {
  Eigen::VectorXd values;
  Eigen::MatrixXd vectors;
};

/// Of a symmetric matrix, from its lower triangle. Throws Error if it holds numbers that are not finite.
Spectrum diagonalize(const Eigen::MatrixXd& matrix);

[[noreturn]] void throw_overflow();

}  // namespace sbd
