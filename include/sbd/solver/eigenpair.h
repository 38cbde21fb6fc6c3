#pragma once

#include <memory>

#include "sbd/solver/problem.h"

namespace sbd {

/// A normalized Ritz pair of the problem's operator, with its vector spread over the team.
struct Eigenpair {
  double value;
  double residual;
  Sector sector;
  std::shared_ptr<const Buffer<double>> vector;
};

/// A state with only the energy, residual, sector and amplitudes. They keep the vector, and may outlive the problem.
State bare_state(const Problem& problem, const Eigenpair& pair);

}  // namespace sbd
