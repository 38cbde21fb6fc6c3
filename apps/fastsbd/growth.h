#pragma once

#include "fastsbd/command_line.h"
#include "sbd/grow.h"

namespace sbd::program {

/// Runs --grow, with a line per round. Without a basis of the user's, it continues the list that --restart has saved.
Result grow_and_report(const Job& job, const Command& command, const io::Problem& problem, const Options& options);

}  // namespace sbd::program
