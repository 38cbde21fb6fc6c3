#pragma once

#include "sbd/basis/basis.h"

namespace sbd {

/// The list of the determinants of `basis` with all their spin partners, which arrange the same unpaired electrons'
/// spins in other ways. It is closed under S^2. Throws MemoryError, before it lists them, if they are more than
/// `max_determinants`. For a sharded list it is collective, and gives another.
Basis spin_completed(const Basis& basis, Index max_determinants = Index{1} << 31);

}  // namespace sbd
