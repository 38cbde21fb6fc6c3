// Which states a list should grow for. Growth keeps the symmetry and the spin of the states that it starts from, and
// the lowest determinant need not have those of the lowest state.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "methods/selection/selector.h"

namespace sbd {

struct Scouted {
  std::vector<std::shared_ptr<const Wavefunction>> states;  ///< Each in a list of its own.
  double cutoff;                                            ///< That their lists have reached.
};

/// The lowest states with the electrons of `basis`, in one irrep or in any. Collective.
///
/// Every irrep and spin gets a list of its own, which starts from its low determinants and their spin partners. All
/// grow under a falling cutoff, to at most `most_determinants` each. A state is dropped once its energy, less what its
/// list may still be missing, lies above the wanted ones.
Scouted scout(Selector& selector, const Basis& basis, std::optional<int> irrep, Index most_determinants);

}  // namespace sbd
