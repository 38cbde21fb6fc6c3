#include "davidson/lean_store.h"

#include <cmath>

#include "device/vector_operations.h"
#include "sbd/core/phase.h"

namespace sbd {
namespace {

using Pairs = std::vector<std::array<AnyVector, 2>>;

std::span<const double> numbers_of(const Eigen::MatrixXd& matrix) {
  return {matrix.data(), matrix.data() + matrix.size()};
}

}  // namespace

LeanStore::LeanStore(const Team& team, Index most_length, int leading, int capacity, double energy_unit)
    : team_(team),
      most_length_(round_up(most_length, 4)),
      leading_(leading),
      capacity_(capacity),
      energy_unit_(energy_unit),
      floats_(team.device(), leading * most_length_),
      rest_(team.device(), (2 * capacity - leading) * most_length_),
      gram_(capacity, capacity),
      elements_(capacity, capacity),
      triangle_(Eigen::MatrixXd::Zero(capacity, capacity)),
      shifts_(capacity),
      image_norms_(capacity) {}

void LeanStore::reset(LeanOperator& hamiltonian) {
  hamiltonian_ = &hamiltonian;
  length_ = hamiltonian.size();
  scratch_is_free_ = true;
}

double* LeanStore::scratch(int k) const { return reinterpret_cast<double*>(rest_.data()) + k * most_length_; }

AnyVector LeanStore::vector(int j) const {
  if (j < leading_) return floats_.data() + j * most_length_;
  return {rest_.data() + Index{2} * (j - leading_) * most_length_, 1};
}

AnyVector LeanStore::image(int j) const {
  const Index place = j < leading_ ? 2 * (capacity_ - leading_) + j : 2 * (j - leading_) + 1;
  return {rest_.data() + place * most_length_, energy_unit_};
}

LeanVectors LeanStore::with_images(int count) const {
  LeanVectors vectors{{}, 2 * count};
  for (int j = 0; j < count; ++j) {
    vectors.all[j] = vector(j);
    vectors.all[count + j] = image(j);
  }
  return vectors;
}

// A weight that only normalizes would round a vector anew, and its image would no longer be exact.
Eigen::MatrixXd LeanStore::stored_weights(const Eigen::MatrixXd& q) const {
  const auto whole = [](double weight) { return std::abs(std::abs(weight) - 1) < 1e-6 ? std::round(weight) : weight; };
  return (triangle_.topLeftCorner(q.rows(), q.rows()) * q).unaryExpr(whole);
}

Eigen::MatrixXd LeanStore::projection(int count) const {
  const Eigen::MatrixXd triangle = triangle_.topLeftCorner(count, count);
  return triangle.transpose() * elements_.topLeftCorner(count, count) * triangle;
}

void LeanStore::measure_overlaps(int j) {
  Pairs pairs;
  for (int i = 0; i <= j; ++i) pairs.push_back({vector(i), vector(j)});
  for (int i = 0; const double dot : dots_of(team_, length_, pairs)) {
    gram_(i, j) = gram_(j, i) = dot;
    ++i;
  }
}

bool LeanStore::orthonormalize(int j) {
  convert(team_.device(), length_, scratch(0), vector(j));
  measure_overlaps(j);
  return keep_correction(j);
}

// Gram-Schmidt on the weights. The smaller the rest, the more it would magnify the errors of the image.
bool LeanStore::keep_correction(int j) {
  const Eigen::MatrixXd earlier = triangle_.topLeftCorner(j, j);
  const Eigen::VectorXd overlaps = earlier.transpose() * gram_.col(j).head(j);
  const double rest = gram_(j, j) - overlaps.squaredNorm();
  if (!(rest > 1e-4 * gram_(j, j))) return false;
  triangle_(j, j) = 1 / std::sqrt(rest);
  triangle_.col(j).head(j) = -triangle_(j, j) * earlier * overlaps;
  return true;
}

Residual LeanStore::correct(const Eigen::MatrixXd& /*projection*/, const Eigen::VectorXd& y, double theta, int j,
                            const std::optional<StepForecast>& /*forecast*/) {
  const Phase phase("residual");
  const auto size = static_cast<int>(y.size());
  const Eigen::VectorXd own = triangle_.topLeftCorner(size, size) * y;
  Eigen::MatrixXd weights(2 * size, 1);
  weights << own.cwiseProduct(shifts_.head(size)) - theta * own, own;
  Sums sums = precondition_lean(team_.device(), *hamiltonian_, with_images(size), numbers_of(weights), theta,
                                energy_unit_, vector(j));
  team_.host()->allreduce({&sums.first, 2}, Reduction::sum);
  scratch_is_free_ = scratch_is_free_ && j < leading_;
  measure_overlaps(j);
  return {std::sqrt(team_.copy_weight() * sums.first), team_.copy_weight() * sums.second, gram_(j, j)};
}

// The image is rounded as it is summed up, and again in each restart.
double LeanStore::noise_of(int j, Accuracy accuracy) const {
  const double of_product = accuracy == Accuracy::fp64 ? 0 : energy_unit_ * team_.device().single_precision_error();
  return triangle_(j, j) * std::hypot(3 * Short::error * image_norms_[j], of_product * std::sqrt(gram_(j, j)));
}

// In FP64 the shift need not be known beforehand, and so can be the vector's own mean.
void LeanStore::multiply_in_scratch(int j, int count, Accuracy accuracy) {
  {
    const Phase phase(product_phase(accuracy));
    hamiltonian_->apply_shifted(vector(j), scratch(0), 0, accuracy);
  }
  const Phase phase("project");
  Pairs pairs;
  for (int i = 0; i < count; ++i) pairs.push_back({vector(i), scratch(0)});
  for (int i = 0; const double dot : dots_of(team_, length_, pairs)) {
    elements_(i, j) = elements_(j, i) = dot;
    ++i;
  }
  shifts_[j] = elements_(j, j) / gram_(j, j);
  combine_lean(team_.device(), length_, {{scratch(0), vector(j)}, 2}, std::array{1.0, -shifts_[j]}, {{image(j)}, 1});
  image_norms_[j] = std::sqrt(dots_of(team_, length_, Pairs{{image(j), image(j)}}).front());
}

Eigen::VectorXd LeanStore::multiply(int j, Accuracy accuracy) {
  if (scratch_is_free_) {
    multiply_in_scratch(j, j + 1, accuracy);
  } else {
    shifts_[j] = shifts_[0];
    {
      const Phase phase(product_phase(accuracy));
      hamiltonian_->apply_shifted(vector(j), image(j), shifts_[j], accuracy);
    }
    const Phase phase("project");
    Pairs pairs;
    for (int i = 0; i <= j; ++i) pairs.push_back({image(i), vector(j)});
    pairs.push_back({image(j), image(j)});
    const std::vector<double> dots = dots_of(team_, length_, pairs);
    for (int i = 0; i <= j; ++i) elements_(i, j) = elements_(j, i) = dots[i] + shifts_[i] * gram_(i, j);
    image_norms_[j] = std::sqrt(dots.back());
  }
  count(*hamiltonian_, accuracy);
  return projection(j + 1).col(j);
}

Eigen::VectorXd LeanStore::refresh(int j, int count) {
  multiply_in_scratch(j, count, Accuracy::fp64);
  ResidentStore::count(*hamiltonian_, Accuracy::fp64);
  return projection(count).col(j);
}

// Rounding changes V^T (H - shift) V by no more than the noise, but V^T V has to be measured anew.
void LeanStore::rotate(const Eigen::MatrixXd& q) {
  const auto size = static_cast<int>(q.rows());
  const auto kept = static_cast<int>(q.cols());
  const Eigen::MatrixXd own = stored_weights(q);
  const Eigen::MatrixXd rotated = q.transpose() * projection(size) * q;
  Eigen::MatrixXd weights = Eigen::MatrixXd::Zero(Index{2} * size, Index{2} * kept);
  weights.topLeftCorner(size, kept) = weights.bottomRightCorner(size, kept) = own;
  Eigen::VectorXd shifts = rotated.diagonal();
  for (int j = 0; j < kept; ++j) {
    if (j >= leading_) shifts[j] = shifts[0];
    weights.col(kept + j).head(size) = own.col(j).array() * (shifts_.head(size).array() - shifts[j]);
  }
  combine_lean(team_.device(), length_, with_images(size), numbers_of(weights), with_images(kept));
  shifts_.head(kept) = shifts;
  for (int j = 0; j < kept; ++j) {
    measure_overlaps(j);
    keep_correction(j);
    for (int i = 0; i <= j; ++i)
      elements_(i, j) = elements_(j, i) = rotated(i, j) + shifts[i] * (gram_(i, j) - (i == j ? 1 : 0));
  }
  scratch_is_free_ = kept <= leading_;
}

void LeanStore::form(const Eigen::VectorXd& y, AnyVector result) const {
  LeanVectors sources{{}, std::min(static_cast<int>(y.size()), leading_)};
  for (int j = 0; j < sources.count; ++j) sources.all[j] = vector(j);
  combine_lean(team_.device(), length_, sources, numbers_of(stored_weights(y.head(sources.count))), {{result}, 1});
}

}  // namespace sbd
