// Work on the host's threads that may throw. An exception that left an OpenMP region would end the process.
#pragma once

#include <omp.h>

#include <atomic>
#include <exception>
#include <limits>
#include <mutex>

#include "sbd/core/types.h"

namespace sbd {

/// Carries an exception out of a parallel region: that of the earliest item, whichever thread failed first.
class FirstFailure {
 public:
  /// Runs `work`, unless that of this item or an earlier one has failed. False unless it ran to its end.
  template <class Work>
  bool attempt(Index item, Work work) {
    if (item >= item_) return false;
    try {
      work();
      return true;
    } catch (...) {
      const std::scoped_lock lock(mutex_);
      if (item < item_) {
        error_ = std::current_exception();
        item_ = item;
      }
      return false;
    }
  }

  void rethrow() const {
    if (error_) std::rethrow_exception(error_);
  }

 private:
  std::mutex mutex_;
  std::atomic<Index> item_ = std::numeric_limits<Index>::max();
  std::exception_ptr error_;
};

/// Calls work(i) for every i below `count`, as threads become free, and throws what the earliest call threw.
template <class Work>
void for_each_on_threads(Index count, Work work, [[maybe_unused]] int threads = omp_get_max_threads()) {
  FirstFailure failure;
#pragma omp parallel for schedule(dynamic) num_threads(threads)
  for (Index i = 0; i < count; ++i) failure.attempt(i, [&] { work(i); });
  failure.rethrow();
}

}  // namespace sbd
