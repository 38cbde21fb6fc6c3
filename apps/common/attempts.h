// Steps, such as writing a file, whose failure must not keep the later ones from running.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "common/launch.h"

namespace sbd::program {

struct Failure {
  ExitStatus status;
  std::string message;
};

/// Runs the collective `step`, whose errors must reach all ranks as those of Communicator::run_together do. Errors
/// that one rank may have alone pass through, since the ranks are then out of step.
std::optional<Failure> failure_of(const Communicator& communicator, const std::function<void()>& step);

/// Prints the error of each step that fails, and keeps the status of the first. All ranks attempt the same steps.
class Attempts {
 public:
  explicit Attempts(const Job& job) : job_(job) {}

  void on_all_ranks(const std::function<void()>& step);
  void on_first_rank(const std::function<void()>& step);

  [[nodiscard]] ExitStatus status_or(ExitStatus without_failure) const { return status_.value_or(without_failure); }

 private:
  const Job& job_;
  std::optional<ExitStatus> status_;
};

}  // namespace sbd::program
