#include "sbd/methods/heat_bath.h"

#include <fmt/core.h>

#include <algorithm>
#include <limits>

#include "methods/selection/children.h"
#include "methods/selection/lists.h"
#include "models/electronic/integrals/energy_scale.h"
#include "sbd/basis/subset.h"
#include "sbd/core/error.h"
#include "solver/session.h"
#include "solver/validation.h"
#include "space/lists/extension.h"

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
  const Basis list = united({&states.front().amplitudes->basis(), 1});
  validate(session_->integrals()->host(), list, options_);
  const Stopwatch clock;
  Workplace place = session_->workplace(options_, solve_work(list, options_), clock, 2 * list.bytes());
  Parents parents(place, session_->excitations(place, least_element(cutoff_)), list);
  for (const State& state : states) parents.weigh_by(*state.amplitudes, truncation_);

  std::vector<Index> kept;
  const std::vector<double> weights = download(place.device(), parents.view().weights, list.size());
  for (Index i = 0; i < list.size(); ++i) {
    if (keep_all || weights[i] != 0) kept.push_back(i);
  }
  if (kept.empty()) return std::nullopt;
  const Index room = place.bytes_beside(static_cast<double>(list.size() * bytes_per_parent(list.orbitals())),
                                        "the expansion of this list") /
                     bytes_per_child(list.orbitals());
  const Children children =
      best_children(place, parents, {Tally::largest, cutoff_, keep_all}, std::min(most_children, room + 1));
  if (children.count() > room)
    throw MemoryError(fmt::format("the list has more than the {} children that fit in memory", room));
  std::optional<Basis> selected;
  place.ranks().run_together([&] {
    selected = extended(place.device(), std::ssize(kept) == list.size() ? list : subset(list, kept), children.words);
  });
  return selected;
}

}  // namespace sbd
