#pragma once

#include <cstdio>
#include <optional>
#include <string>
#include <string_view>
#include <system_error>
#include <vector>

#include "common/progress_line.h"

namespace sbd::program {

/// Everything that a program prints, short of a fatal error. It is silent on all ranks but the first. A failure to
/// print does not throw, so that the work goes on.
class Console {
 public:
  Console(std::string program, bool first_rank);

  /// To standard output, at once, so that the log of a batch job is up to date.
  void line(std::string_view text) { print(stdout, text); }
  void note(std::string_view text);

  /// To standard error.
  void warn(std::string_view text);
  void error(std::string_view text);
  [[nodiscard]] const std::vector<std::string>& warnings() const { return warnings_; }

  /// Why lines of standard output were lost, if any were.
  [[nodiscard]] std::error_code output_error() const { return output_error_; }

  /// Shows progress if standard error is a terminal.
  void begin_phase(std::string_view phase);

 private:
  void print(std::FILE* stream, std::string_view text);

  std::string program_;
  bool first_rank_;
  std::vector<std::string> warnings_;
  std::error_code output_error_;
  std::optional<ProgressLine> progress_;
};

}  // namespace sbd::program
