// Plain matrices, as operators for the layers that know no chemistry.
#pragma once

#include <Eigen/Core>
#include <utility>

#include "davidson/operator.h"
#include "support/reference.h"

namespace sbd::test {

/// On the CPU. Its single precision is a real one.
class DenseOperator final : public Operator {
 public:
  explicit DenseOperator(Eigen::MatrixXd matrix) : matrix_(std::move(matrix)), diagonal_(matrix_.diagonal()) {}

  [[nodiscard]] Index size() const override { return matrix_.rows(); }
  [[nodiscard]] const double* diagonal() const override { return diagonal_.data(); }
  [[nodiscard]] double multiply_adds() const override { return static_cast<double>(matrix_.size()); }
  [[nodiscard]] Index sent_bytes(Accuracy /*accuracy*/) const override { return 0; }

  void apply(const double* x, double* y, Accuracy accuracy) override {
    for (Index i = 0; i < size(); ++i) {
      const double* column = &matrix_(0, i);
      double sum = 0;
      for (Index j = 0; j < size(); ++j) sum += j == i ? 0 : column[j] * x[j];
      y[i] = diagonal_[i] * x[i] + (accuracy == Accuracy::fp64 ? sum : static_cast<float>(sum));
    }
  }

 private:
  Eigen::MatrixXd matrix_;
  Eigen::VectorXd diagonal_;
};

/// By the reference's own diagonalization.
inline Vector eigenvalues_of(const Eigen::MatrixXd& dense) {
  Matrix matrix(dense.rows(), 0);
  for (Index i = 0; i < dense.rows(); ++i) {
    for (Index j = 0; j < dense.cols(); ++j) {
      if (dense(i, j) != 0) matrix.add(i, j, dense(i, j));
    }
  }
  return matrix.spectrum().values;
}

}  // namespace sbd::test
