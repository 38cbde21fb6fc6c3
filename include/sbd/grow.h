// Selected CI: a list of determinants that grows by heat-bath expansion.
//
//   const sbd::Result result = sbd::grow(integrals, first_determinant, {.rule = {.cutoff = 1e-5}});
#pragma once

#include <functional>
#include <limits>

#include "sbd/observables/heat_bath.h"
#include "sbd/sbd.h"

namespace sbd {

struct Growth {
  HeatBathRule rule{};
  Index max_determinants = std::numeric_limits<Index>::max();

  /// Gets each round's number, from 0, and its result, on every rank.
  std::function<void(int, const Result&)> on_round{};
};

/// Solves in `basis`, adds the children of all roots, and solves again from those roots, until no determinant is added
/// or there are `max_determinants`. None is ever removed. Every rank calls it with the same arguments.
///
/// The result is the last round's, whose list is `states[0].amplitudes->basis()`; but its products, counted work and
/// seconds are those of all rounds, with the expansions as set-up. Options::max_seconds limits the whole, and
/// Options::max_products each round.
Result grow(const Integrals& integrals, const Basis& basis, const Growth& growth, const Options& options = {},
            const std::shared_ptr<const Communicator>& communicator = serial_communicator());

}  // namespace sbd
