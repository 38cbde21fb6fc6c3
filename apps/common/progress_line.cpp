#include "common/progress_line.h"

#include <fmt/core.h>

namespace sbd::program {

ProgressLine::ProgressLine() : painter_([this](const std::stop_token& stop) { redraw_until(stop); }) {}

ProgressLine::~ProgressLine() {
  painter_.request_stop();
  painter_.join();
  erase();
}

void ProgressLine::begin_phase(std::string_view phase) {
  const std::scoped_lock lock(mutex_);
  erase();
  phase_ = phase;
  phase_time_ = {};
}

void ProgressLine::hide_during(const std::function<void()>& print) {
  const std::scoped_lock lock(mutex_);
  erase();
  print();
}

void ProgressLine::redraw_until(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  while (!stopping_.wait_for(lock, stop, std::chrono::milliseconds(100), [&] { return stop.stop_requested(); })) {
    if (phase_.empty() || phase_time_.seconds() < 0.5) continue;
    std::fputs(fmt::format("\r {} ... {:.1f} s", phase_, phase_time_.seconds()).c_str(), stderr);
    visible_ = true;
  }
}

void ProgressLine::erase() {
  if (visible_) std::fputs("\r\033[K", stderr);
  visible_ = false;
}

}  // namespace sbd::program
