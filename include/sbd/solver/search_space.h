#pragma once

#include <Eigen/Core>
#include <memory>

#include "sbd/hamiltonian/operator.h"
#include "sbd/linalg/team.h"
#include "sbd/solver/result.h"
#include "sbd/solver/run_ahead.h"

namespace sbd {

/// Davidson's orthonormal basis V and its images W = H V, as two flat buffers on the device, with V^T W on the host.
/// It allocates once, for every sector to come. Methods that touch vectors are collective.
class SearchSpace {
 public:
  /// With `replay`, the device replays steps that recur, and runs ahead where it can.
  SearchSpace(const Team& team, Index most_length, int capacity, bool replay, double energy_unit);

  /// Empties the space, for a new operator.
  void reset(Operator& hamiltonian);

  [[nodiscard]] int capacity() const { return static_cast<int>(projection_.rows()); }

  /// Vectors with images, and those after them that await theirs.
  [[nodiscard]] int size() const { return size_; }
  [[nodiscard]] int pending() const { return pending_; }

  [[nodiscard]] double* vector(int j) const { return basis_.data() + j * length_; }
  [[nodiscard]] Eigen::MatrixXd projection() const { return projection_.topLeftCorner(size_, size_); }

  /// The expected norm of the error in W y, which products in single precision have left.
  [[nodiscard]] double noise(const Eigen::VectorXd& y) const { return noise_.head(size_).cwiseProduct(y).norm(); }

  [[nodiscard]] double energy_unit() const { return energy_unit_; }

  /// Of one product. The off-diagonal part of a Hamiltonian has a norm of about one unit.
  [[nodiscard]] double single_precision_error() const { return energy_unit_ * device_.single_precision_error(); }

  /// The free vector after the pending ones, set to zero. append() orthonormalizes it and makes it pending, unless it
  /// depends on the others. The first must not be zero.
  [[nodiscard]] double* blank();
  bool append();

  /// Measures the residual of the Ritz pair (theta, V y), and prepares its correction for append_correction().
  /// A forecast says that this is the lowest pair and the only one, so that the device may run ahead.
  Residual prepare_correction(const Eigen::VectorXd& y, double theta,
                              const std::optional<RunAhead::Forecast>& forecast);
  bool append_correction();

  /// Computes the images of the pending vectors.
  void multiply_pending(Accuracy accuracy);

  /// Computes the images of the first vectors again, in FP64.
  void refresh(int count);

  /// V <- V Q and W <- W Q, for Q with orthonormal columns. Drops the pending vectors.
  void rotate(const Eigen::MatrixXd& q);

  /// A copy of V y.
  [[nodiscard]] Buffer<double> form(const Eigen::VectorXd& y);

  /// Over the whole life of the space.
  [[nodiscard]] Index products() const { return products_; }
  [[nodiscard]] const Counters& counters() const { return counters_; }

 private:
  [[nodiscard]] double* image(int j) const { return images_.data() + j * length_; }
  [[nodiscard]] int filled() const { return size_ + pending_; }
  void queue_weights();
  void queue_subtraction();
  [[nodiscard]] bool lost_little() const;
  void multiply(int j, Accuracy accuracy, const Vectors& partners, const double* probe);
  void record_product(int j, Accuracy accuracy, const double* dots, int count);
  void drop_run();

  const Team& team_;
  Device& device_;
  bool replay_;
  double energy_unit_;
  std::unique_ptr<Replayer> replayer_;
  Operator* hamiltonian_ = nullptr;
  Index length_ = 0;
  int size_ = 0;
  int pending_ = 0;
  Buffer<double> basis_;
  Buffer<double> images_;

  // Small data on its way between the host and the device: a Ritz pair, its residual's two sums, and dot products.
  Buffer<double> host_mail_;
  Buffer<double> device_mail_;
  Buffer<double> weights_;

  std::unique_ptr<RunAhead> run_ahead_;

  Eigen::MatrixXd projection_;
  Eigen::VectorXd noise_;
  Index products_ = 0;
  Counters counters_;
};

}  // namespace sbd
