#pragma once

#include "fastsbd/settings.h"
#include "sbd/grow.h"

namespace sbd::program {

/// Runs --grow, with a line per round. Without a basis of the user's, it continues the list that --restart has saved.
Result grow_and_report(const Job& job, const Settings& settings, const io::Problem& problem, const Options& options);

}  // namespace sbd::program
