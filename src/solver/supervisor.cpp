#include "sbd/solver/supervisor.h"

#include <algorithm>
#include <array>
#include <cmath>

namespace sbd {

void Supervisor::report(const Problem& problem, const Sector& sector, const std::vector<Eigenpair>& best,
                        Index products, std::optional<Iteration::Probe> probe) {
  if (!options_.callbacks.on_iteration) return;
  std::vector<double> energies;
  double residual = 0;
  for (const Eigenpair& pair : best) {
    energies.push_back(pair.value + problem.integrals.constant());
    residual = std::max(residual, pair.residual);
  }
  if (probe) probe->energy += problem.integrals.constant();
  options_.callbacks.on_iteration(
      {iterations_++, earlier_products + products, sector.name(), energies, residual, probe});
}

std::optional<Stop> Supervisor::objection(Index products) {
  if (options_.max_products > 0 && earlier_products + products > options_.max_products) return Stop::product_limit;
  const Callbacks& callbacks = options_.callbacks;
  if (!callbacks.should_stop && !callbacks.on_checkpoint && std::isinf(options_.max_seconds)) return std::nullopt;

  const double now = clock_.seconds();
  const double after_next_step = now + (now - std::exchange(last_step_, now));
  std::array flags = {static_cast<double>(callbacks.should_stop && callbacks.should_stop()),
                      static_cast<double>(after_next_step > options_.max_seconds),
                      static_cast<double>(now - last_checkpoint_ >= options_.checkpoint_seconds)};
  host_.allreduce(flags, Reduction::max);
  const auto [requested, out_of_time, due] = flags;
  checkpoint_is_due_ = callbacks.on_checkpoint && due > 0;
  if (requested > 0) return Stop::requested;
  return out_of_time > 0 ? std::optional(Stop::time_limit) : std::nullopt;
}

void Supervisor::checkpoint(const Problem& problem, const std::vector<Eigenpair>& best) {
  const Phase phase("checkpoint");
  std::vector<State> states;
  for (const Eigenpair& pair : choose_saved ? choose_saved(best) : best) states.push_back(bare_state(problem, pair));
  std::ranges::stable_sort(states, {}, &State::energy);
  options_.callbacks.on_checkpoint(states);
  last_checkpoint_ = clock_.seconds();
  checkpoint_is_due_ = false;
}

}  // namespace sbd
