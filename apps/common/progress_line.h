#pragma once

#include <condition_variable>
#include <functional>
#include <mutex>
#include <string>
#include <string_view>
#include <thread>

#include "sbd/core/phase.h"

namespace sbd::program {

/// The last line of a terminal, which counts the seconds of the present phase once that has lasted a while.
class ProgressLine {
 public:
  ProgressLine();
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;
  ~ProgressLine();

  void begin_phase(std::string_view phase);

  /// Keeps the line off the screen while `print` runs.
  void hide_during(const std::function<void()>& print);

 private:
  void redraw_until(const std::stop_token& stop);
  void erase();

  std::mutex mutex_;
  std::condition_variable_any stopping_;
  std::string phase_;
  Stopwatch phase_time_;
  bool visible_ = false;
  std::jthread painter_;
};

}  // namespace sbd::program
