// Messages about input files, in the form "file:line: cause".
#pragma once

#include <fmt/core.h>

#include <string>
#include <string_view>

#include "sbd/core/error.h"
#include "sbd/core/types.h"

namespace sbd::io {

/// A line of a file, counted from 1, or with line 0 the whole file.
struct FilePlace {
  std::string_view file;
  Index line = 0;

  template <class... Values>
  [[nodiscard]] std::string message(fmt::format_string<Values...> cause, Values&&... values) const {
    const std::string text = fmt::format(cause, std::forward<Values>(values)...);
    return line == 0 ? fmt::format("{}: {}", file, text) : fmt::format("{}:{}: {}", file, line, text);
  }

  template <class... Values>
  [[noreturn]] void fail(fmt::format_string<Values...> cause, Values&&... values) const {
    throw InputError(message(cause, std::forward<Values>(values)...));
  }
};

/// The start of a file's text, in quotes and with anything but printable ASCII escaped, so that it is safe to show.
inline std::string excerpt(std::string_view text) {
  constexpr std::size_t longest = 80;
  std::string shown;
  for (const char c : text.substr(0, longest)) {
    shown += c >= ' ' && c <= '~' ? std::string(1, c) : fmt::format("\\x{:02X}", static_cast<unsigned char>(c));
  }
  return fmt::format("'{}{}'", shown, text.size() > longest ? "..." : "");
}

}  // namespace sbd::io
