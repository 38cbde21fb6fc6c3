#pragma once

#include <limits>
#include <vector>

#include "davidson/dense_eigen.h"
#include "davidson/search_space.h"

namespace sbd {

/// A restart keeps two vectors per root, and a few spare ones.
inline constexpr int max_spare_vectors = 8;

/// Block Davidson with GD+k restarts, for one sector of a search over several.
///
/// It follows the lowest `block` Ritz pairs. Each is refined until it converges, or until it is dismissed: shown to be
/// too high to be among the `roots` lowest states, given those that other sectors have supplied.
///
///   for (davidson.examine(); !davidson.finished(); davidson.examine()) davidson.advance();
class Davidson {
 public:
  static constexpr double usual_overlap = 0.1;

  struct Goal {
    double tolerance;
    double energy_unit;  ///< The size of the operator's off-diagonal part.
    int roots;
    int block;
    Accuracy accuracy;           ///< Of the products that need not be exact.
    double least_overlap;        ///< No root is dismissed while a lower state may have this overlap with it.
    std::vector<double> rivals;  ///< The eigenvalues found so far in other sectors.
  };

  struct Root {
    double value;
    double residual;
    double noise;
    bool wanted;  ///< Among the lowest as things stand.
    bool dismissed;
  };

  /// The space holds the start vectors as pending ones.
  Davidson(SearchSpace& space, Goal goal);

  /// Finds the Ritz pairs, their residuals and the corrections. With `expose`, the space's first vectors become theirs.
  void examine(bool expose = false);

  /// Does the products that examine() has called for.
  void advance();
  [[nodiscard]] int next_products() const { return next_ == Next::refresh ? live_ : space_.pending(); }

  /// Goes on from the Ritz vectors alone, for a store whose other vectors are lost.
  void forget_directions();

  /// Ends early, with exact values and residuals for the roots that are wanted.
  void cut_short();

  [[nodiscard]] bool finished() const { return next_ == Next::converged || next_ == Next::stalled; }
  [[nodiscard]] bool stalled() const { return next_ == Next::stalled; }
  [[nodiscard]] const std::vector<Root>& roots() const { return roots_; }

  /// The weights y of the space's vectors in a root's V y.
  [[nodiscard]] Eigen::VectorXd weights(int root) const { return ritz_.vectors.col(root); }

 private:
  enum class Next : std::uint8_t { expand, refresh, converged, stalled };

  /// How a root first looked.
  struct Start {
    double value;
    double gain;
  };

  [[nodiscard]] Accuracy accuracy_for(double weight) const;
  [[nodiscard]] Spectrum ritz_pairs() const;
  void restart(bool only_roots = false);
  void measure_roots();
  [[nodiscard]] double possible_fall(int root, const Residual& now) const;
  [[nodiscard]] std::optional<StepForecast> forecast(double ceiling) const;
  [[nodiscard]] bool leaves_room(double noise) const;
  [[nodiscard]] bool is_small(const Root& root) const;
  [[nodiscard]] Next decide();
  [[nodiscard]] int followed() const { return std::min(goal_.block, space_.size()); }

  SearchSpace& space_;
  Goal goal_;
  Spectrum ritz_;
  Eigen::MatrixXd previous_;  // The last step's Ritz vectors, in today's basis.
  std::vector<Root> roots_;
  std::vector<Start> starts_;
  Next next_ = Next::expand;
  int live_ = 0;       // The roots up to the last that is not dismissed.
  int refreshed_ = 0;  // The leading vectors whose images the last step made exact.
  int expansions_ = 0;
  double largest_correction_ = 0;  // In norm, among the pending ones.
  int idle_steps_ = 0;
  double best_residual_ = std::numeric_limits<double>::infinity();
  double best_trace_ = std::numeric_limits<double>::infinity();
};

}  // namespace sbd
