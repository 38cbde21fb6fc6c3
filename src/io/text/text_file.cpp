#include "io/text/text_file.h"

#include <algorithm>

namespace sbd::io {
namespace {

/// Turns CR into LF, and CR LF into a space and LF. A CR at the very end waits for what follows it.
void unify_line_breaks(std::string& text) {
  for (std::size_t at = text.find('\r'); at < text.size() - 1; at = text.find('\r', at + 1)) {
    text[at] = text[at + 1] == '\n' ? ' ' : '\n';
  }
}

/// std::count, with partial sums narrow enough for SIMD. It runs while the other threads wait for their blocks.
Index count_lines(std::string_view text) {
  constexpr std::size_t run = 240;
  Index lines = 0;
  for (std::size_t first = 0; first < text.size(); first += run) {
    std::uint8_t in_run = 0;
    for (const char c : text.substr(first, run)) in_run += c == '\n' ? 1 : 0;
    lines += in_run;
  }
  return lines;
}

}  // namespace

std::optional<std::string_view> TextFile::peek_line() {
  if (unread_.empty()) unread_ = read_block(first_block_);
  if (unread_.empty()) return std::nullopt;
  return unread_.front();
}

Lines TextFile::take_block(std::string& storage) {
  const Lines lines = unread_.empty() ? read_block(storage) : unread_;
  unread_ = {{}, {name(), lines.place.line + lines.count}};
  return lines;
}

Lines TextFile::read_block(std::string& storage) {
  storage = partial_line_;
  std::size_t last_break = std::string::npos;
  while (last_break == std::string::npos) {
    const std::string_view chunk = stream_->take();
    if (chunk.empty() && storage.empty()) return {{}, place()};
    if (chunk.empty() && storage.back() != '\r') unclosed_line_ = storage;
    storage += chunk.empty() ? "\n" : chunk;
    unify_line_breaks(storage);
    // A chunk is shorter than the limit, so only the first line can pass it.
    if (std::min(storage.find('\n'), storage.size()) > max_line_bytes) {
      place().fail("the line is longer than the limit of {} bytes", max_line_bytes);
    }
    last_break = storage.rfind('\n');
  }
  partial_line_.assign(storage, last_break + 1);
  const std::string_view text(storage.data(), last_break + 1);
  return {text, place(), count_lines(text)};
}

}  // namespace sbd::io
