#pragma once

#include "davidson/vector_store.h"

namespace sbd {

/// Davidson's orthonormal basis: which vectors of a store belong to it, the projection V^T H V, and their images'
/// noise.
class SearchSpace {
 public:
  /// It starts empty.
  explicit SearchSpace(VectorStore& store)
      : store_(store), projection_(store.capacity(), store.capacity()), noise_(store.capacity()) {}

  [[nodiscard]] int capacity() const { return store_.capacity(); }
  [[nodiscard]] int lasting() const { return store_.lasting(); }

  /// Vectors with images, and those after them that await theirs.
  [[nodiscard]] int size() const { return size_; }
  [[nodiscard]] int pending() const { return pending_; }
  [[nodiscard]] int next_free() const { return size_ + pending_; }

  [[nodiscard]] Index products() const { return products_; }
  [[nodiscard]] Eigen::MatrixXd projection() const { return projection_.topLeftCorner(size_, size_); }

  /// The expected norm of the error in W y, which products in single precision have left.
  [[nodiscard]] double noise(const Eigen::VectorXd& y) const { return noise_.head(size_).cwiseProduct(y).norm(); }
  [[nodiscard]] double single_precision_error() const { return store_.single_precision_error(); }

  /// Makes the next free vector of the store a pending one, unless it depends on the others.
  void append() { pending_ += store_.orthonormalize(next_free()) ? 1 : 0; }

  /// Measures the residuals of the Ritz pairs (thetas, V y), and appends the corrections that the judge wants.
  void correct(const Eigen::MatrixXd& y, const Eigen::VectorXd& thetas, const std::optional<StepForecast>& forecast,
               const VectorStore::Judge& judge) {
    pending_ = store_.correct_all(forecast ? projection() : Eigen::MatrixXd(), y, thetas, size_, forecast, judge);
  }

  /// Computes the images of the pending vectors.
  void multiply_pending(Accuracy accuracy);

  /// Computes the images of the first vectors again, in FP64.
  void refresh(int count);

  /// V <- V Q and W <- W Q, for Q with orthonormal columns. Drops the pending vectors.
  void rotate(const Eigen::MatrixXd& q);

 private:
  void record_product(int j, Accuracy accuracy, const Eigen::VectorXd& dots);

  VectorStore& store_;
  int size_ = 0;
  int pending_ = 0;
  Eigen::MatrixXd projection_;
  Eigen::VectorXd noise_;
  Index products_ = 0;
};

}  // namespace sbd
