#pragma once

#include "common/launch.h"
#include "sbd/io/problem.h"

namespace sbd::program {

/// Collective. Rank 0 reads the files, shows the readers' remarks, and sends the problem to the other ranks.
io::Problem read_shared_problem(const Job& job, const std::filesystem::path& fcidump, const io::BasisRequest& request,
                                Index max_memory);

}  // namespace sbd::program
