#pragma once

#include <optional>
#include <string>
#include <vector>

#include "bench/case_table.h"
#include "common/launch.h"
#include "sbd/solver/options.h"

namespace sbd::program {

struct BenchCommand {
  Options options;
  int repeats = 3;
  bool skip_check = false;
  bool skip_product = false;
  bool skip_solve = false;
  bool iterations = false;
  bool observables = false;
  Index largest = 0;  ///< Unless 0, the basis becomes the list of this many largest amplitudes of the lowest state.
};

/// One number of a case's row. It is absent if it was not measured, or the table has nothing to compare it with.
struct Figure {
  std::string name;
  const char* format;
  std::optional<double> value;
  std::size_t least_width = 8;  ///< Of its column.
};

struct Measurement {
  std::string name;
  std::vector<Figure> figures;  ///< The same ones for every case.
  bool converged = true;
  Plan plan;
  std::vector<Timing> timings;
};

/// Collective. The first solve of a process is never timed: set `warm` if there has been one.
Measurement measure(const Job& job, const Case& bench_case, const BenchCommand& command, bool warm);

}  // namespace sbd::program
