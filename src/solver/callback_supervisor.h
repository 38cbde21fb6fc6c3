#pragma once

#include "models/electronic/model.h"
#include "sbd/core/phase.h"
#include "sbd/solver/options.h"

namespace sbd {

template <class Callback, class... Arguments>
void notify(const Callback& callback, const Arguments&... arguments) {
  if (callback) callback(arguments...);
}

/// Keeps the budgets of the options, and calls their callbacks.
class CallbackSupervisor final : public Supervisor {
 public:
  /// `clock` started with the solve.
  CallbackSupervisor(const ElectronicModel& model, const Options& options, Stopwatch clock)
      : model_(model), options_(options), clock_(clock), last_step_(clock.seconds()), last_checkpoint_(last_step_) {}

  void report(int sector, const std::vector<Eigenpair>& best, Index products,
              std::optional<Iteration::Probe> probe) override;
  void note(std::string_view text) override { notify(options_.callbacks.on_note, text); }
  std::optional<Stop> objection(Index products) override;
  [[nodiscard]] bool takes_checkpoints() const override;
  [[nodiscard]] bool checkpoint_is_due() const override { return checkpoint_is_due_; }
  void checkpoint(const std::vector<Eigenpair>& best) override;

 private:
  const ElectronicModel& model_;
  const Options& options_;
  Stopwatch clock_;
  int iterations_ = 0;
  double last_step_;
  double last_checkpoint_;
  bool checkpoint_is_due_ = false;
};

}  // namespace sbd
