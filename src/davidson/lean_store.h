// Davidson's vectors in 14 bytes per element and root.
//
// The leading vectors, one per root, are floats. All others are Shorts, and so are all images. That is enough because
// what is kept of an image is (H - shift) V, which for a leading vector is its residual. So every error is relative to
// the residual, and a refresh removes it.
//
// Rounded vectors are not orthonormal. But a Gram matrix in FP64 makes them so in all that the store's user sees: its
// vector j is the combination of the stored ones that column j of a triangular matrix gives.
#pragma once

#include "davidson/lean_kernels.h"
#include "davidson/vector_store.h"
#include "device/team.h"

namespace sbd {

class LeanStore final : public ResidentStore {
 public:
  /// In units of energy. Rounding a vector to floats leaves a residual of about a tenth of this.
  static constexpr double least_tolerance = 3e-7;

  static Index bytes_per_element(int leading, int capacity) { return 2 * Index{leading} + 4 * Index{capacity}; }

  /// The capacity is from three times the leading vectors up to max_lean_vectors.
  LeanStore(const Team& team, Index most_length, int leading, int capacity, double energy_unit);

  /// Turns to a new operator, and forgets all vectors.
  void reset(LeanOperator& hamiltonian);

  /// Room for as many FP64 vectors of any operator as there are leading ones. Writing there spoils all but those.
  [[nodiscard]] double* scratch(int k) const;

  /// Frees it, after which the store can only form().
  void free_scratch() { rest_ = {}; }

  /// Writes a multiple of V y, which must be made of leading vectors. A single one is copied exactly.
  void form(const Eigen::VectorXd& y, AnyVector result) const;

  [[nodiscard]] double* start_vector(int /*j*/) const override { return scratch(0); }
  [[nodiscard]] int capacity() const override { return capacity_; }
  [[nodiscard]] int lasting() const override { return leading_; }
  [[nodiscard]] double single_precision_error() const override { return 5 * Short::error * energy_unit_; }
  [[nodiscard]] double noise_of(int j, Accuracy accuracy) const override;
  bool orthonormalize(int j) override;
  Residual correct(const Eigen::MatrixXd& projection, const Eigen::VectorXd& y, double theta, int j,
                   const std::optional<StepForecast>& forecast) override;
  bool keep_correction(int j) override;
  Eigen::VectorXd multiply(int j, Accuracy accuracy) override;
  Eigen::VectorXd refresh(int j, int count) override;
  void rotate(const Eigen::MatrixXd& q) override;

 private:
  [[nodiscard]] AnyVector vector(int j) const;
  [[nodiscard]] AnyVector image(int j) const;
  [[nodiscard]] LeanVectors with_images(int count) const;
  [[nodiscard]] Eigen::MatrixXd stored_weights(const Eigen::MatrixXd& q) const;
  [[nodiscard]] Eigen::MatrixXd projection(int count) const;
  void measure_overlaps(int j);
  void multiply_in_scratch(int j, int count, Accuracy accuracy);

  const Team& team_;
  Index most_length_;
  int leading_;
  int capacity_;
  double energy_unit_;
  LeanOperator* hamiltonian_ = nullptr;
  Index length_ = 0;
  Buffer<float> floats_;
  Buffer<Short> rest_;  // The other vectors, each with its image; and then the images of the leading ones.
  bool scratch_is_free_ = true;

  // All of the stored vectors V.
  Eigen::MatrixXd gram_;
  Eigen::MatrixXd elements_;  // V^T H V.
  Eigen::MatrixXd triangle_;
  Eigen::VectorXd shifts_;
  Eigen::VectorXd image_norms_;
};

}  // namespace sbd
