#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "sbd/core/phase.h"
#include "sbd/solver/problem.h"

namespace sbd {

/// Keeps the budgets of a solve and calls its callbacks, across sectors and repeated searches.
class Supervisor {
 public:
  /// `clock` started with the solve.
  Supervisor(const Options& options, const Communicator& host, Stopwatch clock)
      : options_(options), host_(host), clock_(clock), last_step_(clock.seconds()), last_checkpoint_(last_step_) {}

  /// Tells the caller of an iteration. `best` ascends, and `probe` lacks the constant term.
  void report(const Problem& problem, const Sector& sector, const std::vector<Eigenpair>& best, Index products,
              std::optional<Iteration::Probe> probe);

  /// Why the solve must not go on to a total of `products`, if it must not. All ranks decide alike.
  std::optional<Stop> objection(Index products);

  /// As of the last objection().
  [[nodiscard]] bool checkpoint_is_due() const { return checkpoint_is_due_; }
  void checkpoint(const Problem& problem, const std::vector<Eigenpair>& best);

  /// If set, it gives the states to save in place of those that the search has reached.
  std::function<std::vector<Eigenpair>(const std::vector<Eigenpair>&)> choose_saved;

  /// The products and the work of the searches that have ended.
  Index earlier_products = 0;
  Counters counters;

 private:
  const Options& options_;
  const Communicator& host_;
  Stopwatch clock_;
  int iterations_ = 0;
  double last_step_;
  double last_checkpoint_;
  bool checkpoint_is_due_ = false;
};

}  // namespace sbd
