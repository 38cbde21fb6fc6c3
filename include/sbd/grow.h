// Selected CI: a list of determinants that grows by heat-bath expansion.
//
//   const sbd::Result result = sbd::grow(integrals, first_determinant, {.rule = {.cutoff = 1e-5}});
#pragma once

#include <functional>
#include <limits>

#include "sbd/methods/heat_bath.h"
#include "sbd/sbd.h"

namespace sbd {

struct Growth {
  HeatBathRule rule{};
  Index max_determinants = std::numeric_limits<Index>::max();

  /// Gets the number, from 0, and the result of each round that improves the list, on every rank.
  std::function<void(int, const Result&)> on_round{};
};

/// Selects a list for the lowest states, of any irrep and spin, with the electrons of `basis`. It solves in `basis`,
/// adds the lists that a search of all irreps and spins has begun, and then adds the children of all roots under a
/// falling cutoff, until the list settles. At `max_determinants` it trades determinants until the energy settles.
/// Every rank calls it with the same arguments.
///
/// The result is that of the best list, `states[0].amplitudes->basis()`; but its products, counted work and seconds are
/// those of the whole job, with the selection as set-up. Options::max_seconds limits the whole, and
/// Options::max_products each round. A list that outgrows the memory ends as Stop::memory_limit.
Result grow(const Integrals& integrals, const Basis& basis, const Growth& growth, const Options& options = {},
            const std::shared_ptr<const Communicator>& communicator = serial_communicator());

}  // namespace sbd
