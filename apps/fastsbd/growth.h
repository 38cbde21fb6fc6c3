#pragma once

#include "fastsbd/command_line.h"
#include "sbd/grow.h"

namespace sbd::program {

/// Runs --grow, with a line per round. Without a basis of the user's, it continues the one that --restart has saved. It
/// keeps `orbitals` up to date for checkpoints.
Grown grow_and_report(const Job& job, const Command& command, const io::Problem& problem, const Options& options,
                      std::optional<RotatedOrbitals>& orbitals);

}  // namespace sbd::program
