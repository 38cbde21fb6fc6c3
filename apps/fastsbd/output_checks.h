#pragma once

#include "fastsbd/command_line.h"

namespace sbd::program {

/// Collective. Throws InputError if a file that the run would write cannot be written, would be an empty carryover, or
/// would destroy an input or another output.
void check_outputs(const Job& job, const Command& command, const io::Problem& problem);

}  // namespace sbd::program
