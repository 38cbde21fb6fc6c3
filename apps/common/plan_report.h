// How problems, plans and timings are shown.
#pragma once

#include <span>
#include <string>

#include "common/console.h"
#include "sbd/solver/result.h"

namespace sbd::program {

/// Such as "1.25 GB".
std::string bytes_text(Index bytes);

void print_problem(Console& console, const Basis& basis);
void print_plan(Console& console, const Plan& plan);
void print_timings(Console& console, std::span<const Timing> timings);

}  // namespace sbd::program
