#pragma once

#include "methods/selection/selector.h"
#include "search/target_search.h"

namespace sbd {

std::vector<Merit> merits_of(std::span<const State> states, std::optional<double> spin_square);

/// Grows a basis in the selector's orbitals, and adds its rounds to `rounds`. Collective.
Grown grow_in_fixed_orbitals(Selector& selector, const Basis& start, const Growth& growth, std::vector<Round> rounds);

}  // namespace sbd
