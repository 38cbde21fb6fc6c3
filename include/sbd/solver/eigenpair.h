#pragma once

#include <memory>

#include "sbd/basis/sector.h"
#include "sbd/linalg/buffer.h"
#include "sbd/solver/result.h"

namespace sbd {

struct Problem;

/// What a spin penalty sees in a vector.
struct SpinContent {
  double spin_square = 0;
  double variance = 0;  ///< Of S^2 within the basis.
  double penalty = 0;
};

/// A normalized Ritz pair of the problem's operator, with its vector spread over the team.
struct Eigenpair {
  double value;
  double residual;
  Sector sector;
  std::shared_ptr<const Buffer<double>> vector;
  SpinContent spin{};  ///< Only under a penalty.

  /// <H>, without the constant term.
  [[nodiscard]] double energy() const { return value - spin.penalty; }
};

/// A state with only the energy, residual, sector and amplitudes. They keep the vector, and may outlive the problem.
State bare_state(const Problem& problem, const Eigenpair& pair);

}  // namespace sbd
