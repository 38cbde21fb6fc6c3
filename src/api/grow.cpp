#include "sbd/grow.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <utility>

#include "sbd/basis/subset.h"
#include "sbd/core/phase.h"

namespace sbd {
namespace {

void add_costs(const Result& earlier, Result& result) {
  result.products += earlier.products;
  result.solve_seconds += earlier.solve_seconds;
  result.observables_seconds += earlier.observables_seconds;
  result.counters.sent_bytes += earlier.counters.sent_bytes;
  result.counters.multiply_adds += earlier.counters.multiply_adds;
}

Basis as_list(const Basis& basis) {
  if (!basis.is_product()) return basis;
  std::vector<Index> all(basis.size());
  std::iota(all.begin(), all.end(), 0);
  return subset(basis, all);
}

bool was_interrupted(Stop stop) { return stop == Stop::time_limit || stop == Stop::requested; }

}  // namespace

Result grow(const Integrals& integrals, const Basis& basis, const Growth& growth, const Options& options,
            const std::shared_ptr<const Communicator>& communicator) {
  if (growth.max_determinants < std::max<Index>(basis.size(), options.roots)) {
    throw InputError(fmt::format("a list of at most {} determinants cannot hold the {} of the start and {} roots",
                                 growth.max_determinants, basis.size(), options.roots));
  }
  const Stopwatch clock;
  HeatBath heat_bath(integrals, growth.rule, communicator);
  Options next = options;
  Result result;
  const auto solve_in = [&](const Basis& list, bool is_last) {
    next.roots = is_last ? options.roots : static_cast<int>(std::min<Index>(options.roots, list.size()));
    next.density_matrices = is_last && options.density_matrices;
    const Result earlier = std::exchange(result, solve(integrals, list, next, communicator));
    add_costs(earlier, result);
    next.start.clear();
    for (const State& state : result.states) next.start.push_back(state.amplitudes);
  };

  Basis list = as_list(basis);
  Stopwatch since_checkpoint;
  for (int round = 0;; ++round) {
    solve_in(list, list.size() == growth.max_determinants);
    if (growth.on_round) growth.on_round(round, result);
    if (was_interrupted(result.stop)) break;
    if (options.callbacks.on_checkpoint &&
        communicator->reduced(since_checkpoint.seconds(), Reduction::max) >= options.checkpoint_seconds) {
      options.callbacks.on_checkpoint(result.states);  // Each solve has a clock of its own, and may be too short.
      since_checkpoint = {};
    }
    if (options.callbacks.on_phase) options.callbacks.on_phase("expansion");
    Basis larger = heat_bath.enlarge(result.states, growth.max_determinants);
    next.max_seconds = std::max(options.max_seconds - clock.seconds(), 0.0);
    if (larger.size() == list.size()) break;
    list = std::move(larger);
  }

  // Which round was the last is known only now. Density matrices cost too much to compute them in each.
  if (next.roots != options.roots || next.density_matrices != options.density_matrices) {
    const Stop stop = result.stop;
    solve_in(list, true);
    if (was_interrupted(stop)) result.stop = stop;
  }
  result.setup_seconds = clock.seconds() - result.solve_seconds - result.observables_seconds;
  return result;
}

}  // namespace sbd
