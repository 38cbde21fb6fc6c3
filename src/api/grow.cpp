#include "sbd/grow.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <utility>

#include "sbd/basis/subset.h"
#include "sbd/core/phase.h"
#include "session.h"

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
  Basis list = as_list(basis);

  // Following a guard root beside the starts would cost more than they save, so only the last solve does. It is also
  // the only one to compute density matrices.
  const auto solve_list = [&](bool is_last, bool trust_starts) {
    next.roots = is_last ? options.roots : static_cast<int>(std::min<Index>(options.roots, list.size()));
    next.density_matrices = is_last && options.density_matrices;
    validate(integrals, list, next);
    const Result earlier = std::exchange(result, Session(integrals, list, next, communicator).solve({.trusts_starts = trust_starts}));
    add_costs(earlier, result);
    next.start.clear();
    for (const State& state : result.states) next.start.push_back(state.amplitudes);
  };

  Stopwatch since_checkpoint;
  for (int round = 0;; ++round) {
    const bool is_full = list.size() == growth.max_determinants;
    solve_list(is_full, round > 0 && !is_full);
    if (growth.on_round) growth.on_round(round, result);
    if (is_full) break;
    if (const Stop stop = result.stop; stop == Stop::time_limit || stop == Stop::requested) {
      next.max_seconds = 0;
      if (options.density_matrices && next.roots == options.roots) solve_list(true, true);
      result.stop = stop;
      break;
    }
    if (options.callbacks.on_checkpoint &&
        communicator->reduced(since_checkpoint.seconds(), Reduction::max) >= options.checkpoint_seconds) {
      options.callbacks.on_checkpoint(result.states);  // Each solve has a clock of its own, and may be too short.
      since_checkpoint = {};
    }
    if (options.callbacks.on_phase) options.callbacks.on_phase("expansion");
    const Index size = list.size();
    list = heat_bath.enlarge(result.states, growth.max_determinants);
    next.max_seconds = std::max(options.max_seconds - clock.seconds(), 0.0);
    if (list.size() > size) continue;
    solve_list(true, false);
    break;
  }
  result.setup_seconds = clock.seconds() - result.solve_seconds - result.observables_seconds;
  return result;
}

}  // namespace sbd
