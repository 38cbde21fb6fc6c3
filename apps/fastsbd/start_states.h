#pragma once

#include <memory>
#include <vector>

#include "fastsbd/command_line.h"

namespace sbd::program {

/// Collective. The start vectors that the user chose for a solve in `basis`, if any.
std::vector<std::shared_ptr<const Wavefunction>> start_states(const Command& command, const Basis& basis,
                                                              const std::shared_ptr<const Communicator>& communicator);

}  // namespace sbd::program
