// The lowest states of a given spin, by a penalty that grows until they have it.
#pragma once

#include <optional>
#include <vector>

#include "sbd/solver/search.h"

namespace sbd {

/// A state meets its target if its <S^2> lies this close.
inline constexpr double spin_slack = 0.1;

/// The first strength of the penalty, in units of energy, as in qiskit-addon-sqd and PySCF.
inline constexpr double first_spin_penalty = 0.1;

/// Like find_lowest(), for the target of the options. Without `may_strengthen`, the penalty keeps its first strength.
///
/// Each root keeps the weakest penalty under which it and all lower ones meet the target, so it does not depend on the
/// roots above it. A solve that ends early gives back its starts, unless it has bettered them.
SearchOutcome find_with_spin(Problem& problem, Supervisor& supervisor, bool may_strengthen);

/// How good a state is: first by its miss of a spin target beyond the slack, then by its energy.
struct Merit {
  Merit(double energy, std::optional<double> spin_square, std::optional<double> target);

  double miss;
  double energy;
  auto operator<=>(const Merit&) const = default;
};

/// Whether `now` has, root by root, states as good as those of `before`, up to `rounding` in their energies.
bool is_no_worse(std::vector<Merit> now, std::vector<Merit> before, double rounding);

}  // namespace sbd
