#include "common/console.h"

#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>

namespace sbd::program {

Console::Console(std::string program, bool first_rank) : program_(std::move(program)), first_rank_(first_rank) {
  if (first_rank && isatty(STDERR_FILENO) != 0) progress_.emplace();
}

void Console::note(std::string_view text) { line(fmt::format(" Note: {}", text)); }

void Console::warn(std::string_view text) {
  warnings_.emplace_back(text);
  print(stderr, fmt::format("{}: warning: {}", program_, text));
}

void Console::error(std::string_view text) { print(stderr, fmt::format("{}: error: {}", program_, text)); }

void Console::begin_phase(std::string_view phase) {
  if (progress_) progress_->begin_phase(phase);
}

void Console::print(std::FILE* stream, std::string_view text) {
  const auto write = [&] {
    const std::string line = fmt::format("{}\n", text);
    const bool written = std::fwrite(line.data(), line.size(), 1, stream) == 1 && std::fflush(stream) == 0;
    if (!written && stream == stdout) output_error_ = {errno, std::generic_category()};
  };
  if (progress_) {
    progress_->hide_during(write);
  } else if (first_rank_) {
    write();
  }
}

}  // namespace sbd::program
