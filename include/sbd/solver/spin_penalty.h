#pragma once

#include <memory>

#include "sbd/hamiltonian/subspace.h"

namespace sbd {

/// strength (S^2 - target), if the target is the lowest spin that the electron counts allow; else its square.
struct SpinPenalty {
  double target;
  double strength;
  bool squared;

  /// The vectors that a penalized operator needs beyond those of H.
  static constexpr int extra_vectors = 4;
};

/// H + penalty, on one sector.
std::unique_ptr<Operator> penalized_hamiltonian(Device& device, Subspace& subspace, const Sector& sector,
                                                const SpinPenalty& penalty);

}  // namespace sbd
