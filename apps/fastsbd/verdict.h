// What the user is told of the states.
#pragma once

#include "fastsbd/command_line.h"

namespace sbd::program {

void print_states(Console& console, const Grown& result);

/// Warns of whatever falls short of the request. A budget that the user set is no failure.
ExitStatus judge(Console& console, const Result& result, const Command& command);

}  // namespace sbd::program
