#include "davidson/davidson.h"

#include <algorithm>
#include <cmath>

#include "sbd/core/phase.h"

namespace sbd {

Davidson::Davidson(SearchSpace& space, Goal goal) : space_(space), goal_(std::move(goal)) {
  space_.multiply_pending(accuracy_for(1));
}

// A result is mostly its start vector and the first correction, and so is its noise. If the tolerance is within reach
// of what the rest adds, exact images of those spare a refresh. A sector with rivals will likely be dismissed before
// then.
Accuracy Davidson::accuracy_for(double weight) const {
  const double noise = space_.single_precision_error();
  const bool within_reach = goal_.rivals.empty() && expansions_ < 2 && noise < 5 * goal_.tolerance;
  return within_reach && weight * noise > 0.7 * goal_.tolerance ? Accuracy::fp64 : goal_.accuracy;
}

void Davidson::examine(bool expose) {
  ritz_ = ritz_pairs();
  if (expose || space_.size() + followed() > space_.capacity()) restart();
  measure_roots();
  next_ = decide();
}

void Davidson::advance() {
  if (next_ == Next::refresh) {
    restart(space_.lasting() < space_.capacity());
    refreshed_ = live_;
    space_.refresh(refreshed_);
  } else {
    refreshed_ = 0;
    ++expansions_;
    previous_ = ritz_.vectors.leftCols(followed());
    space_.multiply_pending(accuracy_for(largest_correction_));
  }
}

void Davidson::forget_directions() {
  restart(true);
  examine();
}

void Davidson::cut_short() {
  live_ = static_cast<int>(std::ranges::count(roots_, true, &Root::wanted));
  if (std::ranges::none_of(roots_, [](const Root& root) { return root.wanted && root.noise > 0; })) return;
  next_ = Next::refresh;
  advance();
  examine();
}

// After a refresh, the vectors with exact images are kept apart from the rest, so that their residuals are exact too.
Spectrum Davidson::ritz_pairs() const {
  const Phase phase("Rayleigh-Ritz");
  const Eigen::MatrixXd projection = space_.projection();
  if (refreshed_ == 0) return diagonalize(projection);
  const Spectrum exact = diagonalize(projection.topLeftCorner(refreshed_, refreshed_));
  Spectrum pairs{projection.diagonal(), Eigen::MatrixXd::Identity(space_.size(), space_.size())};
  pairs.values.head(refreshed_) = exact.values;
  pairs.vectors.topLeftCorner(refreshed_, refreshed_) = exact.vectors;
  return pairs;
}

// GD+k: the best Ritz vectors and those of the step before, which together converge almost like the unrestarted method.
void Davidson::restart(bool only_roots) {
  if (only_roots) previous_ = {};
  const int size = space_.size();
  const int spare = only_roots ? 0 : std::min((space_.capacity() - 3 * goal_.block) / 4, max_spare_vectors);
  const int ritz_count = std::min(size, followed() + spare);
  Eigen::MatrixXd kept(size, ritz_count + previous_.cols());
  kept.leftCols(ritz_count) = ritz_.vectors.leftCols(ritz_count);
  int count = ritz_count;
  for (Index j = 0; j < previous_.cols(); ++j) {
    Eigen::VectorXd direction = Eigen::VectorXd::Zero(size);
    direction.head(previous_.rows()) = previous_.col(j);
    for (int pass = 0; pass < 2; ++pass) {
      direction -= kept.leftCols(count) * (kept.leftCols(count).transpose() * direction);
    }
    if (direction.norm() > 1e-13) kept.col(count++) = direction.normalized();
  }
  kept.conservativeResize(size, count);
  space_.rotate(kept);
  previous_ = (kept.topRows(previous_.rows()).transpose() * previous_).eval();
  ritz_.vectors = Eigen::MatrixXd::Identity(count, ritz_count);
}

// An eigenstate with weight w in the Ritz vector lies at most |r| sqrt((1 - w) / w) below it. Perturbation theory gives
// a tighter estimate, but counts only while the correction is small and the root has fallen no further than it first
// predicted. Then it is twice the gain, plus a margin for the states that the screen has misplaced: the whole first
// gain, and less with every step that bears the theory out.
double Davidson::possible_fall(int root, const Residual& now) const {
  constexpr double small_admixture = 0.1;
  const double least_margin = 0.1 * goal_.energy_unit;
  const double bound = now.norm / goal_.least_overlap;
  const Start& start = starts_[root];
  const bool perturbative = now.admixture <= small_admixture && start.value - ritz_.values[root] <= start.gain;
  if (!perturbative || goal_.least_overlap < usual_overlap) return bound;
  return std::min(bound, 2 * now.gain + std::max(start.gain / std::max(expansions_, 1), least_margin));
}

// A single root is expanded until its residual is small enough to converge, to be dismissed, or to need a refresh. But
// the first two steps are hard to foresee: they dismiss most sectors that have rivals, and their accuracy varies.
std::optional<StepForecast> Davidson::forecast(double ceiling) const {
  if (goal_.block > 1 || refreshed_ > 0) return std::nullopt;
  const bool is_wanted = ritz_.values[0] <= ceiling;
  if (expansions_ < 2 && (!is_wanted || goal_.accuracy != Accuracy::fp64)) {
    return StepForecast::uncertain(goal_.accuracy);
  }
  const double noise = space_.noise(ritz_.vectors.col(0));
  const double dismissed_below = (ritz_.values[0] - ceiling) * goal_.least_overlap;
  return {{std::max({goal_.tolerance, dismissed_below, leaves_room(noise) ? 0 : 3 * noise}), goal_.accuracy}};
}

void Davidson::measure_roots() {
  std::vector<double> values = goal_.rivals;
  values.insert(values.end(), ritz_.values.begin(), ritz_.values.begin() + followed());
  std::ranges::sort(values);
  const double ceiling = values[std::min<std::size_t>(goal_.roots, values.size()) - 1];

  roots_.clear();
  live_ = 0;
  largest_correction_ = 0;
  const auto judge = [&](int j, const Residual& residual) {
    const double value = ritz_.values[j];
    const double noise = j < refreshed_ ? 0 : space_.noise(ritz_.vectors.col(j));
    if (j == std::ssize(starts_)) starts_.push_back({value, residual.gain});
    const bool dismissed = value - possible_fall(j, residual) - 4 * noise > ceiling;
    largest_correction_ = std::max(largest_correction_, std::sqrt(residual.admixture));
    roots_.push_back({value, residual.norm, noise, value <= ceiling, dismissed});
    if (!dismissed) live_ = j + 1;
    return !dismissed && !is_small(roots_.back());
  };
  space_.correct(ritz_.vectors.leftCols(followed()), ritz_.values.head(followed()), forecast(ceiling), judge);
}

bool Davidson::leaves_room(double noise) const { return noise < 0.8 * goal_.tolerance; }

// The exact residual will be the computed one plus the noise, which is independent of it.
bool Davidson::is_small(const Root& root) const {
  return std::hypot(root.residual, leaves_room(root.noise) ? root.noise : 0) <= goal_.tolerance;
}

Davidson::Next Davidson::decide() {
  double worst = 0;
  double trace = 0;
  bool noisy = false;
  bool small_enough = true;
  bool near_noise = false;  // A residual nears the noise, which is too large to finish with.
  for (const Root& root : std::span(roots_).first(live_)) {
    trace += root.value;
    if (root.dismissed) continue;
    worst = std::max(worst, root.residual);
    noisy = noisy || root.noise > 0;
    near_noise = near_noise || (root.residual < 3 * root.noise && !leaves_room(root.noise));
    small_enough = small_enough && is_small(root);
  }
  if (small_enough && !noisy) return Next::converged;

  const double rounding = 1e-14 * std::abs(trace);
  const bool progress = worst < 0.9 * best_residual_ || trace < best_trace_ - rounding;
  idle_steps_ = progress ? 0 : idle_steps_ + 1;
  if (worst < 0.9 * best_residual_) best_residual_ = worst;
  best_trace_ = std::min(best_trace_, trace);
  const bool hopeless = space_.pending() == 0 || idle_steps_ >= (worst < 100 * rounding ? 10 : 500);

  if (noisy && (small_enough || near_noise || hopeless || idle_steps_ % 16 == 15)) return Next::refresh;
  return hopeless ? Next::stalled : Next::expand;
}

}  // namespace sbd
