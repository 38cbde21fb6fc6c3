// The files that a run writes, apart from the JSON. All functions are collective.
#pragma once

#include <array>
#include <optional>
#include <span>

#include "fastsbd/settings.h"
#include "sbd/io/interleaved_list.h"

namespace sbd::program {

/// What the lowest state hands to the next round.
struct Carryover {
  std::array<CarryoverStrings, 2> strings;          ///< Of a product basis.
  double peak_weight = 0;                           ///< For type 3: the weight of the determinants that chose them.
  std::optional<io::InterleavedList> determinants;  ///< Of a list.
};

Carryover select_carryover(const Settings& settings, const Integrals& integrals, const State& state,
                           const std::shared_ptr<const Communicator>& communicator);

/// Throws InputError if a file that the run would write, the JSON included, cannot be written or is an input.
void check_outputs(const Settings& settings, const Basis& basis, const Communicator& communicator);

/// Writes the files from which a run can restart.
void save_states(const Settings& settings, std::span<const State> states, const Communicator& communicator);

/// Writes the other files, which describe the lowest state.
void write_observables(const Settings& settings, const State& state, const Carryover& carryover,
                       const Communicator& communicator);

}  // namespace sbd::program
