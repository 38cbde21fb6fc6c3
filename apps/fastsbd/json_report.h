// The file of --json. docs/program.md lists its fields. Both functions are collective.
#pragma once

#include <string>

#include "common/launch.h"
#include "sbd/grow.h"

namespace sbd::program {

/// The times that the library does not see.
struct ProgramSeconds {
  double read = 0;
  double write = 0;
  double total = 0;
};

void write_result_json(const Job& job, const std::string& path, const Basis& basis, const Grown& result,
                       const ProgramSeconds& seconds);

void write_plan_json(const Job& job, const std::string& path, const Basis& basis, const Plan& plan);

}  // namespace sbd::program
