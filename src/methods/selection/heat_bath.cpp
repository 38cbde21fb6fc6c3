#include "sbd/methods/heat_bath.h"

#include <fmt/core.h>

#include <algorithm>
#include <limits>

#include "device/tuning.h"
#include "methods/selection/children.h"
#include "models/electronic/integrals/energy_scale.h"
#include "sbd/core/error.h"
#include "solver/session.h"
#include "solver/validation.h"

namespace sbd {

double HeatBathRule::cutoff_for(const Integrals& integrals) const {
  const double chosen = cutoff.value_or(usual_cutoff * std::min(energy_unit(integrals), 1.0));
  if (chosen >= 0 && truncation >= 0) return chosen;
  throw InputError(
      fmt::format("the heat-bath cutoff is {} and the truncation is {}; neither may be negative", chosen, truncation));
}

HeatBath::HeatBath(const Integrals& integrals, const HeatBathRule& rule,
                   std::shared_ptr<const Communicator> communicator, const Options& options)
    : cutoff_(rule.cutoff_for(integrals)),
      truncation_(rule.truncation),
      options_{.backend = options.backend,
               .symmetry = options.symmetry,
               .max_memory = options.max_memory,
               .grid = options.grid,
               .device = options.device},
      session_(
          std::make_shared<Session>(std::make_shared<SharedIntegrals>(borrowed(integrals)), std::move(communicator))) {}

std::optional<Basis> HeatBath::expand(const State& state) {
  return select({&state, 1}, false, std::numeric_limits<Index>::max());
}

Basis HeatBath::enlarge(std::span<const State> states, Index max_determinants) {
  if (states.empty()) throw InputError("heat-bath expansion needs a state");
  const Basis& basis = states.front().amplitudes->basis();
  if (basis.size() >= max_determinants) return basis;
  return select(states, true, max_determinants - basis.size()).value();
}

std::optional<Basis> HeatBath::select(std::span<const State> states, bool keep_all, Index most_children) {
  const Basis& basis = states.front().amplitudes->basis();
  validate(session_->integrals()->host(), basis, options_);
  const Stopwatch clock;
  const Communicator& ranks = session_->communicator();
  const Index held = 2 * ceil_div(basis.size(), ranks.size()) * Index{sizeof(Determinant)};
  Workplace place =
      session_->workplace(options_, static_cast<double>(basis.size()) * tuning::determinants_per_listed, clock, held);
  const Basis list = united(place.team, {&basis, 1});
  Parents parents(place, session_->excitations(place, least_element(cutoff_)), list);
  for (const State& state : states) parents.weigh_by(*state.amplitudes, truncation_);

  const Index room = room_for_children(place, list.size());
  ScoredKeys children =
      best_children(place, parents, {Tally::largest, cutoff_, keep_all}, std::min(most_children, room + 1));
  if (sum_over(ranks, children.count()) > room)
    throw MemoryError(fmt::format("the list has more than the {} children that fit in memory", room));
  Buffer<Word> keys = keep_all ? own_keys(place.team, list) : parents.weighty_keys();
  if (sum_over(ranks, keys.size()) == 0) return std::nullopt;
  ranks.run_together([&] { append(place.device(), keys, std::move(children.words)); });
  const Basis selected = make_list(place.team, list, std::move(keys));
  return basis.is_sharded() ? selected : selected.whole();
}

}  // namespace sbd
