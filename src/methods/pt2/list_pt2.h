#pragma once

#include "methods/pt2/second_order.h"
#include "models/electronic/integrals/sorted_excitations.h"

namespace sbd {

/// For a normalized state over a list. The excitations must be all that symmetry allows. Collective.
Pt2 list_pt2(const Workplace& place, SortedExcitations& excitations, const Wavefunction& state,
             const Pt2Request& request);

}  // namespace sbd
