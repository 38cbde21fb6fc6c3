#include "davidson/search_space.h"

#include "sbd/core/phase.h"

namespace sbd {

void SearchSpace::record_product(int j, Accuracy accuracy, const Eigen::VectorXd& dots) {
  for (Index i = 0; i < dots.size(); ++i) projection_(i, j) = projection_(j, i) = dots[i];
  noise_[j] = store_.noise_of(j, accuracy);
  ++products_;
}

void SearchSpace::multiply_pending(Accuracy accuracy) {
  if (pending_ == 0) return;
  const Eigen::MatrixXd dots = store_.multiply_all(size_, pending_, accuracy);
  for (Index k = 0; pending_ > 0; --pending_, ++size_) record_product(size_, accuracy, dots.col(k++).head(size_ + 1));
}

void SearchSpace::refresh(int count) {
  for (int j = 0; j < count; ++j) record_product(j, Accuracy::fp64, store_.refresh(j, size_));
}

void SearchSpace::rotate(const Eigen::MatrixXd& q) {
  const Phase phase("restart");
  store_.rotate(q);
  const auto kept = static_cast<int>(q.cols());
  const Eigen::MatrixXd rotated = q.transpose() * projection() * q;
  projection_.topLeftCorner(kept, kept) = (rotated + rotated.transpose()) / 2;
  noise_.head(kept) = (noise_.head(size_).asDiagonal() * q).colwise().norm().eval();
  size_ = kept;
  pending_ = 0;
}

}  // namespace sbd
