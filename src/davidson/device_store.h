#pragma once

#include <memory>

#include "davidson/run_ahead.h"
#include "davidson/vector_store.h"
#include "device/team.h"

namespace sbd {

/// FP64 vectors in two flat buffers on each rank's device.
class DeviceStore final : public ResidentStore {
 public:
  /// With `replay`, the device replays steps that recur, and runs ahead where it can. `energy_unit` is the size of the
  /// off-diagonal part of the operators.
  DeviceStore(const Team& team, Index most_length, int capacity, bool replay, double energy_unit);

  /// Turns to a new operator, and forgets all vectors.
  void reset(Operator& hamiltonian);

  [[nodiscard]] double* vector(int j) const { return basis_.data() + j * length_; }

  /// A copy of V y.
  [[nodiscard]] Buffer<double> form(const Eigen::VectorXd& y);

  [[nodiscard]] double* start_vector(int j) const override { return vector(j); }
  [[nodiscard]] int capacity() const override { return capacity_; }
  [[nodiscard]] double single_precision_error() const override {
    return energy_unit_ * device_.single_precision_error();
  }
  bool orthonormalize(int j) override;
  Residual correct(const Eigen::MatrixXd& projection, const Eigen::VectorXd& y, double theta, int j,
                   const std::optional<StepForecast>& forecast) override;
  bool keep_correction(int j) override;
  Eigen::VectorXd multiply(int j, Accuracy accuracy) override;
  Eigen::VectorXd refresh(int j, int count) override;
  int correct_all(const Eigen::MatrixXd& projection, const Eigen::MatrixXd& y, const Eigen::VectorXd& thetas, int j,
                  const std::optional<StepForecast>& forecast, const Judge& judge) override;
  Eigen::MatrixXd multiply_all(int j, int count, Accuracy accuracy) override;
  void rotate(const Eigen::MatrixXd& q) override;

 private:
  [[nodiscard]] double* image(int j) const { return images_.data() + j * length_; }
  void queue_weights(int j);
  void queue_subtraction(int j);
  [[nodiscard]] bool lost_little(int j) const;
  Eigen::VectorXd multiply_and_project(int j, Accuracy accuracy, const Vectors& partners, const double* probe);
  Eigen::VectorXd count_product(Accuracy accuracy, const double* dots, int count);
  void drop_run();

  // For blocks of vectors.
  Eigen::MatrixXd dots(const Vectors& vectors, const Vectors& others);
  void combine(const Vectors& sources, const Eigen::MatrixXd& weights, double* targets, bool overwrite);
  int orthonormalize_block(int j, const Eigen::MatrixXd& gram, bool may_repeat = true);

  const Team& team_;
  Device& device_;
  int capacity_;
  bool replay_;
  double energy_unit_;
  std::unique_ptr<Replayer> replayer_;
  Operator* hamiltonian_ = nullptr;
  Index length_ = 0;
  Buffer<double> basis_;
  Buffer<double> images_;

  // Small data on its way between the host and the device: a Ritz pair, its residual's two sums, and dot products.
  Buffer<double> host_mail_;
  Buffer<double> device_mail_;
  Buffer<double> weights_;  // Also the dot products of blocks.

  std::unique_ptr<RunAhead> run_ahead_;
};

}  // namespace sbd
