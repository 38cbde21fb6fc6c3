#include "methods/selection/selector.h"

#include <malloc.h>

#include <algorithm>

#include "device/tuning.h"

namespace sbd {
namespace {

/// The user's tolerance decides on it, so that a loose round has the sectors of the last.
Symmetry all_symmetry(SharedIntegrals& integrals, Options options) {
  options.symmetry = true;
  return integrals.symmetry(options);
}

}  // namespace

void add_costs(const Result& result, Result& costs) {
  costs.products += result.products;
  costs.solve_seconds += result.solve_seconds;
  costs.observables_seconds += result.observables_seconds;
  costs.pt2_seconds += result.pt2_seconds;
  costs.counters.sent_bytes += result.counters.sent_bytes;
  costs.counters.multiply_adds += result.counters.multiply_adds;
}

Selector::Selector(Session& session, const HeatBathRule& rule, const Options& options, const Stopwatch& clock)
    : session_(session),
      options_(options),
      clock_(clock),
      last_cutoff_(rule.cutoff_for(integrals())),
      truncation_(rule.truncation),
      least_element_(
          options.pt2 && options.max_memory == 0 ? 0 : least_element(std::min(last_cutoff_, usual_cutoff * unit()))),
      symmetry_(all_symmetry(*session.integrals(), options)),
      on_host_(options),
      for_light_work_(options) {
  if (options.backend == Backend::gpu) for_light_work_.backend = Backend::automatic;
  on_host_.backend = Backend::cpu;
}

// A last step that is much shorter than the others would add little.
double Selector::tighter(double cutoff) const {
  return cutoff / cutoff_ratio < 1.5 * last_cutoff_ ? last_cutoff_ : cutoff / cutoff_ratio;
}

Result Selector::solve(const Basis& basis, Options options, const Purpose& purpose, Index held) {
  options.max_seconds = is_out_of_time() ? 0 : std::max(options_.max_seconds - clock_.seconds(), 0.0);
  if (options.max_memory > 0) {
    options.max_memory = std::max<Index>(options.max_memory - held, 1);
    malloc_trim(0);  // The heap would keep what earlier rounds have freed.
  }
  Result result = session_.solve(basis, options, purpose);
  if (result.stop == Stop::time_limit || result.stop == Stop::requested) stop_for(result.stop);
  add_costs(result, costs_);
  return result;
}

Workplace Selector::host_workplace(Index held) { return session_.workplace(on_host_, 0, clock_, held); }

Index Selector::longest_expansion(Index size, Index held) {
  Workplace place = host_workplace(held);
  session_.excitations(place, least_element_);
  return size + room_for_children(place, size);
}

Workplace Selector::workplace(const Basis& list, Index held) {
  return session_.workplace(options_, solve_work(list, options_), clock_, held);
}

Workplace Selector::light_workplace(const Basis& list, Index held) {
  return session_.workplace(for_light_work_, static_cast<double>(list.size()), clock_, held);
}

void Selector::with_children(std::span<const State> states, double cutoff, Index most, Index held,
                             const std::function<void(const Team&, ScoredKeys)>& use) try {
  const Phase phase("expansion");
  const Basis& list = states.front().amplitudes->basis();
  const double forecast =
      std::min(static_cast<double>(list.size()) * cutoff / last_cutoff_, static_cast<double>(list.size() + most));
  session_.expect(options_, forecast * tuning::determinants_per_grown);
  Workplace place = workplace(list, held);
  ScoredKeys children;
  {
    Parents parents(place, session_.excitations(place, least_element_), list);
    for (const State& state : states) parents.weigh_by(*state.amplitudes, truncation_);
    children = best_children(place, parents, {Tally::largest, cutoff}, most);
  }
  use(place.team, std::move(children));
} catch (const Interruption& interruption) {
  stop_for(interruption.cause);
}

Basis Selector::enlarge(std::span<const State> states, double cutoff, Index size, Index held) {
  const Basis& list = states.front().amplitudes->basis();
  Basis longer = list;
  if (list.size() >= size) return longer;
  with_children(states, cutoff, size - list.size(), held, [&](const Team& team, ScoredKeys children) {
    if (sum_over(communicator(), children.count()) == 0) return;
    children.values = {};
    Buffer<Word> keys = own_keys(team, list);
    communicator().run_together([&] { append(team.device(), keys, std::move(children.words)); });
    longer = make_list(team, list, std::move(keys));
  });
  return longer;
}

std::array<ScoredStrings, 2> Selector::outside_strings(const State& state, Index most, Index held) try {
  const Phase phase("expansion");
  const Workplace place =
      session_.workplace(options_, pt2_work(state.amplitudes->basis(), symmetry_, options_), clock_, held);
  const IntruderLog log(place, state.energy);
  return score_outside_strings(place, *state.amplitudes, log.terms(), most);
} catch (const Interruption& interruption) {
  stop_for(interruption.cause);
  return {};
}

std::vector<MissingEnergy> Selector::missing_energy(std::span<const State> states, double cutoff) {
  Workplace place = host_workplace(0);
  const double least = std::max(cutoff / 30, least_element(std::min(last_cutoff_, usual_cutoff * unit())));
  return estimate_missing_energy(communicator(), integrals(), session_.excitations(place, least_element_), states,
                                 least);
}

void Selector::correct(Result& result, double error, Index held) {
  if (is_out_of_time()) return;
  Options options = options_;
  options.pt2_error = error;
  if (options.max_memory > 0) options.max_memory = std::max<Index>(options.max_memory - held, 1);
  const Stopwatch stopwatch;
  try {
    compute_pt2(session_, result, options, clock_);
  } catch (const Interruption& interruption) {
    stop_for(interruption.cause);
  } catch (const MemoryError&) {  // NOLINT(bugprone-empty-catch): the last states' PT2 will tell the user.
  }
  costs_.pt2_seconds += stopwatch.seconds();
}

void Selector::finish(Result& result) {
  result.stop = stop_.value_or(result.stop);
  result.pt2_seconds = 0;
  for (State& state : result.states) state.pt2.reset();
  finish_with_pt2(session_, result, options_, clock_);
  if (result.stop == Stop::time_limit || result.stop == Stop::requested) stop_for(result.stop);
  costs_.pt2_seconds += result.pt2_seconds;
}

}  // namespace sbd
