#pragma once

#include <memory>

#include "device/buffer.h"

namespace sbd {

/// What a penalty sees of its observable in a vector.
struct Expectation {
  double mean = 0;
  double variance = 0;  ///< Within the basis.
  double penalty = 0;
};

/// A normalized Ritz pair of H, or of H and a penalty, with its vector spread over the team.
struct Eigenpair {
  double value;
  double residual;
  int sector;
  std::shared_ptr<const Buffer<double>> vector;
  Expectation target{};                           ///< Only under a penalty.
  std::shared_ptr<const Buffer<float>> parked{};  ///< A multiple of the vector, in its place during a lean search.

  /// <H>.
  [[nodiscard]] double energy() const { return value - target.penalty; }
};

}  // namespace sbd
