// Determinants that differ only in the spins of their unpaired electrons.
#pragma once

#include <memory>
#include <span>

#include "methods/selection/low_determinants.h"
#include "sbd/chemistry/state.h"

namespace sbd {

struct Seeds {
  Basis list;
  bool is_closed;  ///< Under S^2.
  Index states;    ///< Those of the least spin, S = |Sz|, if it is closed; else all.
};

/// The first of the determinants with all their spin partners, in a list of about `size` at most; and as many more for
/// the first of `others`. If even the first has too many partners for that, as in localized orbitals, all without any.
Seeds with_spin_partners(std::span<const LowDeterminant> determinants, std::span<const Key> others, int orbitals,
                         Index size);

using ByIrrep = std::array<std::vector<Key>, max_irreps>;

/// The states' leading determinants, the heaviest first, with an electron moved from the spin `lowered` to the other
/// among the half-filled orbitals. A state with fewer than three such orbitals gives none. Collective.
ByIrrep spin_flip_excitations(std::span<const State> states, Spin lowered, const PointGroup& group);

/// The state of the same multiplet in which one more electron has the spin `raised`, up to its norm. It takes and keeps
/// the `most` largest amplitudes, on every rank. Collective.
std::shared_ptr<const Wavefunction> flip_one_spin(const Wavefunction& state, Spin raised, Index most);

}  // namespace sbd
