// The lowest states in which an observable, such as the square of the spin, has a given value. A penalty grows until
// they have it.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "search/search.h"

namespace sbd {

/// A state meets its target if its mean lies this close. The observable's eigenvalues should be 1 or more apart.
inline constexpr double target_slack = 0.1;

/// The first strength of the penalty, in units of energy, as in qiskit-addon-sqd and PySCF.
inline constexpr double first_penalty = 0.1;

struct Target {
  Observable& observable;
  std::string name;
  double value;
  std::vector<double> eigenvalues;  ///< All that it could have in a basis that is closed under it, ascending.
  double energy_width;              ///< Of the spectrum of H, generously. So strong a penalty outweighs any energy.
  bool may_strengthen = true;       ///< Otherwise the penalty keeps its first strength.
};

/// Like find_lowest(), for a task without a penalty.
///
/// Each root keeps the weakest penalty under which it and all lower ones meet the target, so it does not depend on the
/// roots above it. A search that ends early gives back its hints, unless it has bettered them.
SearchOutcome find_with_target(SearchTask task, const Target& target, std::span<const Hint> hints,
                               Supervisor& supervisor);

/// How good a state is: first by its miss of a target beyond the slack, then by its energy.
struct Merit {
  Merit(double energy, std::optional<double> mean, std::optional<double> target);

  double miss;
  double energy;
  auto operator<=>(const Merit&) const = default;
};

/// Whether `now` has, root by root, states as good as those of `before`, up to `rounding` in their energies.
bool is_no_worse(std::vector<Merit> now, std::vector<Merit> before, double rounding);

}  // namespace sbd
