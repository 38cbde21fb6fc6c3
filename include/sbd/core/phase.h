// Named, nested phases. One scope is both an NVTX range and a row of the timing table.
#pragma once

#include <chrono>
#include <functional>
#include <string>
#include <vector>

#include "sbd/core/build_flags.h"
#include "sbd/core/types.h"

namespace sbd {

class Stopwatch {
 public:
  [[nodiscard]] double seconds() const { return std::chrono::duration<double>(Clock::now() - start_).count(); }

 private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point start_ = Clock::now();
};

/// While one exists, it adds up the time of every Phase on its thread.
class PhaseTimer {
 public:
  struct Row {
    std::string path;  ///< Such as "solve/product/same spin".
    Index calls = 0;
    double seconds = 0;
  };

  /// `wait` runs at both ends of every phase, so that asynchronous work counts where it was started.
  explicit PhaseTimer(std::function<void()> wait);
  PhaseTimer(const PhaseTimer&) = delete;
  PhaseTimer& operator=(const PhaseTimer&) = delete;
  ~PhaseTimer();

  /// In order of first entry.
  [[nodiscard]] const std::vector<Row>& rows() const { return rows_; }

  [[nodiscard]] static PhaseTimer* active();

 private:
  friend class Phase;
  void enter(const char* name);
  void leave();

  std::function<void()> wait_;
  std::vector<Row> rows_;
  std::vector<std::pair<std::size_t, Stopwatch>> open_;
};

/// Marks its scope. Without NVTX and a PhaseTimer, it costs one test of a pointer.
class Phase {
 public:
  explicit Phase(const char* name);
  Phase(const Phase&) = delete;
  Phase& operator=(const Phase&) = delete;
  ~Phase();
};

}  // namespace sbd
