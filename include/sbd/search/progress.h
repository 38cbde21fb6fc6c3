// How a search goes, and how it ends.
#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "sbd/core/types.h"

namespace sbd {

/// One step of Davidson's method.
struct Iteration {
  int index;  ///< Counts from 0 over the whole solve.
  Index products;
  std::string_view sector;
  std::span<const double> energies;  ///< The lowest values known so far over all sectors, ascending.
  double residual;                   ///< The largest among them.

  /// A root that lies above those, and is refined to see whether it falls below them.
  struct Probe {
    double energy;
    double residual;
  };
  std::optional<Probe> probe{};  ///< Set if the step served only this, and left `energies` as they were.
};

/// `memory_limit` ends a growing list or PT2, after states that have converged.
enum class Stop : std::uint8_t { converged, stalled, product_limit, time_limit, requested, memory_limit };

}  // namespace sbd
