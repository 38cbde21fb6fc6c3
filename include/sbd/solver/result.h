#pragma once

#include <string>
#include <vector>

#include "sbd/chemistry/state.h"
#include "sbd/search/plan.h"
#include "sbd/search/progress.h"

namespace sbd {

/// A phase's time over the ranks. Nested phases have names such as "solve/product/same spin".
struct Timing {
  std::string name;
  Index calls = 0;
  double min_seconds = 0;
  double max_seconds = 0;
};

/// The same on every rank, apart from `counters` and the times.
struct Result {
  std::vector<State> states;  ///< Ascending in energy; fewer than asked for only if the solve was stopped early.
  Stop stop = Stop::converged;
  bool spin_target_met = true;
  Index products = 0;
  Plan plan;
  Counters counters;
  double setup_seconds = 0;
  double solve_seconds = 0;  ///< The search for the lowest states, and Davidson's iterations.
  double observables_seconds = 0;
  double pt2_seconds = 0;
  std::vector<Timing> timings;

  [[nodiscard]] bool converged() const { return stop == Stop::converged; }
  [[nodiscard]] double energy() const { return states.front().energy; }
};

}  // namespace sbd
