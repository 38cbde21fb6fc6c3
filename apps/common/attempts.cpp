#include "common/attempts.h"

#include "sbd/core/error.h"
#include "sbd/parallel/first_rank.h"

namespace sbd::program {

std::optional<Failure> failure_of(const Communicator& communicator, const std::function<void()>& step) {
  try {
    if (communicator.size() == 1) {
      communicator.run_together(step);  // It makes an Error of any exception, and one rank cannot be out of step.
    } else {
      step();
    }
    return std::nullopt;
  } catch (const BackendError&) {
    throw;
  } catch (const MemoryError& error) {
    return Failure{ExitStatus::out_of_memory, error.what()};
  } catch (const Error& error) {
    return Failure{ExitStatus::failure, error.what()};
  }
}

void Attempts::on_all_ranks(const std::function<void()>& step) {
  const std::optional<Failure> failure = failure_of(*job_.communicator, step);
  if (!failure) return;
  job_.console.error(failure->message);
  if (!status_) status_ = failure->status;
}

void Attempts::on_first_rank(const std::function<void()>& step) {
  on_all_ranks([&] { run_on_first_rank(*job_.communicator, step); });
}

}  // namespace sbd::program
