#pragma once

#include <array>
#include <optional>

#include "fastsbd/command_line.h"
#include "sbd/io/interleaved_list.h"

namespace sbd::program {

/// What the lowest state hands to the next round.
struct Carryover {
  std::array<CarryoverStrings, 2> strings;          ///< Of a product basis.
  double peak_weight = 0;                           ///< For type 3: the weight of the determinants that chose them.
  std::optional<io::InterleavedList> determinants;  ///< Of a list, on rank 0.
};

/// Whether the carryover takes in excitations, which can need more memory than the solve did.
inline bool expands(const CarryoverRule& rule) { return rule.type > CarryoverType::heaviest; }

/// Collective.
Carryover select_carryover(const Command& command, const Integrals& integrals, const State& state,
                           const std::shared_ptr<const Communicator>& communicator);

/// The strings of both spins, each once, for a file that serves both.
std::vector<Word> strings_of_both_spins(const Carryover& carryover, const CarryoverRule& rule, int orbitals);

/// The flag that bounds what the carryover selects, with its value.
std::string selecting_flag(const Command& command, bool product);

/// Whether the carryover is empty whatever the state, if it selects among `candidates` strings or determinants.
bool is_bound_to_be_empty(const Command& command, bool product, Index candidates);

}  // namespace sbd::program
