// A DeviceStore's steps for many roots at once, as products of matrices. Each reads the basis once for all of them.
// Corrections wait in the places of their future images until they are orthonormal.
#include <cmath>

#include "davidson/correction.h"
#include "davidson/device_store.h"
#include "device/tuning.h"
#include "sbd/core/phase.h"

namespace sbd {

Eigen::MatrixXd DeviceStore::dots(const Vectors& vectors, const Vectors& others) {
  Eigen::MatrixXd products(vectors.count, others.count);
  device_.block_dots(vectors, others, weights_.data());
  team_.sum(weights_.data(), products.size());
  copy(device_, weights_.data(), products.size(), products.data());
  device_.synchronize();
  return team_.copy_weight() * products;
}

void DeviceStore::combine(const Vectors& sources, const Eigen::MatrixXd& weights, double* targets, bool overwrite) {
  copy(device_, weights.data(), weights.size(), weights_.data());
  device_.block_combine({{weights_.data(), weights.cols(), sources.count, sources.count},
                         {sources.data, sources.count, length_, length_},
                         Transpose::no,
                         {targets, weights.cols(), length_, length_},
                         overwrite});
}

int DeviceStore::correct_all(const Eigen::MatrixXd& projection, const Eigen::MatrixXd& y, const Eigen::VectorXd& thetas,
                             int j, const std::optional<StepForecast>& forecast, const Judge& judge) {
  const auto count = static_cast<int>(y.cols());
  if (count < tuning::least_block) return VectorStore::correct_all(projection, y, thetas, j, forecast, judge);
  drop_run();
  Eigen::MatrixXd sums(2, count);
  {
    const Phase phase("residual");
    int used = j;  // After a restart, the Ritz vectors are the first of the basis.
    while (y.row(used - 1).isZero(0)) --used;
    combine({images_.data(), length_, used}, y.topRows(used), image(j), true);
    combine({basis_.data(), length_, used}, y.topRows(used) * (-thetas).asDiagonal(), image(j), false);
    zero(device_, weights_.data(), sums.size());
    for (int k = 0; k < count; ++k) {
      precondition(device_, length_, hamiltonian_->diagonal(), thetas[k], energy_unit_, image(j + k),
                   weights_.data() + Index{2} * k);
    }
    team_.sum(weights_.data(), sums.size());
    copy(device_, weights_.data(), sums.size(), sums.data());
  }
  const Phase phase("orthogonalize");
  const Eigen::MatrixXd gram = dots({image(j), length_, count}, {image(j), length_, count});
  sums *= team_.copy_weight();
  std::vector<int> chosen;
  for (int k = 0; k < count; ++k) {
    if (judge(k, {std::sqrt(sums(0, k)), sums(1, k), gram(k, k)})) chosen.push_back(k);
  }
  if (chosen.empty()) return 0;

  // Converged roots cost no more from here on.
  const auto open = static_cast<int>(chosen.size());
  for (int k = 0; k < open; ++k) {
    if (chosen[k] != k) copy(device_, image(j + chosen[k]), length_, image(j + k));
  }
  return orthonormalize_block(j, gram(chosen, chosen));
}

// Gram-Schmidt on the Gram matrix of the parts outside the basis. Its rounding grows with the weights that it takes, so
// large ones call for a second pass, and too large ones show dependence.
int DeviceStore::orthonormalize_block(int j, const Eigen::MatrixXd& gram, bool may_repeat) {
  const auto count = static_cast<int>(gram.rows());
  const Eigen::MatrixXd overlaps = dots({basis_.data(), length_, j}, {image(j), length_, count});
  const Eigen::MatrixXd rest = gram - overlaps.transpose() * overlaps;
  Eigen::MatrixXd weights(count, count);
  int kept = 0;
  double largest_loss = 0;
  for (int k = 0; k < count; ++k) {
    Eigen::VectorXd own = Eigen::VectorXd::Unit(count, k);
    for (int pass = 0; pass < 2; ++pass)
      own -= weights.leftCols(kept) * (weights.leftCols(kept).transpose() * (rest * own));
    const double square = own.dot(rest * own);
    const double before = own.cwiseAbs2().dot(gram.diagonal());
    if (!(square > (may_repeat ? 1e-12 : 0.1) * before)) continue;
    weights.col(kept++) = own / std::sqrt(square);
    largest_loss = std::max(largest_loss, before / square);
  }
  if (kept == 0) return 0;
  combine({image(j), length_, count}, weights.leftCols(kept), vector(j), true);
  combine({basis_.data(), length_, j}, -overlaps * weights.leftCols(kept), vector(j), false);
  if (!may_repeat || largest_loss < 8) return kept;
  copy(device_, vector(j), kept * length_, image(j));
  return orthonormalize_block(j, dots({image(j), length_, kept}, {image(j), length_, kept}), false);
}

Eigen::MatrixXd DeviceStore::multiply_all(int j, int count, Accuracy accuracy) {
  if (count < tuning::least_block) return VectorStore::multiply_all(j, count, accuracy);
  drop_run();
  for (int k = j; k < j + count; ++k) {
    const Phase phase(product_phase(accuracy));
    hamiltonian_->apply(vector(k), image(k), accuracy);
    ResidentStore::count(*hamiltonian_, accuracy);
  }
  const Phase phase("project");
  return dots({images_.data(), length_, j + count}, {vector(j), length_, count});
}

}  // namespace sbd
