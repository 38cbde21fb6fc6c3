#include "sbd/methods/heat_bath.h"

#include <fmt/core.h>

#include <algorithm>
#include <limits>

#include "methods/selection/children.h"
#include "models/electronic/integrals/energy_scale.h"
#include "sbd/core/error.h"

namespace sbd {

double HeatBathRule::cutoff_for(const Integrals& integrals) const {
  const double chosen = cutoff.value_or(usual_cutoff * std::min(energy_unit(integrals), 1.0));
  if (chosen >= 0 && truncation >= 0) return chosen;
  throw InputError(
      fmt::format("the heat-bath cutoff is {} and the truncation is {}; neither may be negative", chosen, truncation));
}

HeatBath::HeatBath(const Integrals& integrals, const HeatBathRule& rule,
                   std::shared_ptr<const Communicator> communicator)
    : integrals_(integrals),
      cutoff_(rule.cutoff_for(integrals)),
      truncation_(rule.truncation),
      communicator_(std::move(communicator)) {}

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
  const int orbitals = states.front().amplitudes->basis().orbitals();
  if (orbitals != integrals_.orbitals()) {
    throw InputError(
        fmt::format("the integrals have {} orbitals, but the state has {}", integrals_.orbitals(), orbitals));
  }
  communicator_->run_together([&] {
    if (!excitations_) excitations_ = std::make_shared<SortedExcitations>(integrals_, least_element(cutoff_));
  });
  return with_children(states, {cutoff_, truncation_, keep_all, most_children}, *excitations_, *communicator_);
}

}  // namespace sbd
