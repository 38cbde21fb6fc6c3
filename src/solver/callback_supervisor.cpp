#include "solver/callback_supervisor.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "models/electronic/measure.h"

namespace sbd {

void CallbackSupervisor::report(int sector, const std::vector<Eigenpair>& best, Index products,
                                std::optional<Iteration::Probe> probe) {
  if (!options_.callbacks.on_iteration) return;
  const double constant = model_.integrals().constant();
  std::vector<double> energies;
  double residual = 0;
  for (const Eigenpair& pair : best) {
    energies.push_back(pair.value + constant);
    residual = std::max(residual, pair.residual);
  }
  if (probe) probe->energy += constant;
  options_.callbacks.on_iteration({iterations_++, products, model_.name(sector), energies, residual, probe});
}

bool CallbackSupervisor::takes_checkpoints() const {
  return options_.callbacks.on_checkpoint && std::isfinite(options_.checkpoint_seconds);
}

std::optional<Stop> CallbackSupervisor::objection(Index products) {
  if (options_.max_products > 0 && products > options_.max_products) return Stop::product_limit;
  const Callbacks& callbacks = options_.callbacks;
  if (!callbacks.should_stop && !takes_checkpoints() && std::isinf(options_.max_seconds)) return std::nullopt;

  const double now = clock_.seconds();
  const double after_next_step = now + (now - std::exchange(last_step_, now));
  std::array flags = {static_cast<double>(callbacks.should_stop && callbacks.should_stop()),
                      static_cast<double>(after_next_step > options_.max_seconds),
                      static_cast<double>(now - last_checkpoint_ >= options_.checkpoint_seconds)};
  model_.team().host()->allreduce(flags, Reduction::max);
  const auto [requested, out_of_time, due] = flags;
  checkpoint_is_due_ = takes_checkpoints() && due > 0;
  if (requested > 0) return Stop::requested;
  return out_of_time > 0 ? std::optional(Stop::time_limit) : std::nullopt;
}

void CallbackSupervisor::checkpoint(const std::vector<Eigenpair>& best) {
  const Phase phase("checkpoint");
  std::vector<State> states;
  for (const Eigenpair& pair : best) states.push_back(bare_state(model_, pair));
  std::ranges::stable_sort(states, {}, &State::energy);
  options_.callbacks.on_checkpoint(states);
  last_checkpoint_ = clock_.seconds();
  checkpoint_is_due_ = false;
}

}  // namespace sbd
