#pragma once

#include <cstdint>
#include <deque>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>

#include "core/threads.h"
#include "io/text/file_error.h"
#include "io/text/text_stream.h"

namespace sbd::io {

inline constexpr std::size_t max_line_bytes = std::size_t{1} << 20;

constexpr bool is_blank(char c) { return c == ' ' || c == '\t' || c == '\f' || c == '\v'; }
constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }
constexpr bool is_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }
constexpr bool starts_comment(char c) { return c == '#' || c == '!'; }

/// Whole lines, each closed by '\n', whatever closed them in the file.
struct Lines {
  std::string_view text;
  FilePlace place;  ///< Of the first line.
  Index count = 0;

  [[nodiscard]] bool empty() const { return text.empty(); }
  [[nodiscard]] std::string_view front() const { return text.substr(0, text.find('\n')); }

  /// Drops the first line, given as front() returned it.
  void pop(std::string_view line) {
    text.remove_prefix(line.size() + 1);
    ++place.line;
    --count;
  }

  /// Calls visit(line, place) for each.
  template <class Visitor>
  void for_each(Visitor&& visit) const {
    for (Lines rest = *this; !rest.empty();) {
      const std::string_view line = rest.front();
      visit(line, rest.place);
      rest.pop(line);
    }
  }
};

/// A text file, read once from start to end: its first lines one by one, and the rest in blocks on all threads.
class TextFile {
 public:
  explicit TextFile(std::unique_ptr<TextStream> stream) : stream_(std::move(stream)), unread_{{}, {name(), 1}} {}

  [[nodiscard]] const std::string& name() const { return stream_->name(); }

  /// The next line and its place. It stays the next until skip_line().
  std::optional<std::string_view> peek_line();
  [[nodiscard]] FilePlace place() const { return unread_.place; }
  void skip_line() { unread_.pop(unread_.front()); }

  /// Calls parse(Lines) -> Part on blocks of the remaining lines, from several threads, and returns the parts in the
  /// order of the file. If blocks throw, the error is that of the first among them.
  template <class Parser>
  auto parse_blocks(const Parser& parse) -> std::deque<decltype(parse(Lines{}))>;

  /// Once all is read: the last line, if no line break closes it.
  [[nodiscard]] const std::optional<std::string>& unclosed_line() const { return unclosed_line_; }

 private:
  /// The next lines, which are kept in `storage`. They are empty at the end of the file.
  Lines read_block(std::string& storage);

  /// Like read_block(), but starts with the lines that peek_line() has left, and moves past what it returns.
  Lines take_block(std::string& storage);

  std::unique_ptr<TextStream> stream_;
  std::string first_block_;
  Lines unread_;  ///< In first_block_.
  std::string partial_line_;
  std::optional<std::string> unclosed_line_;
};

template <class Parser>
auto TextFile::parse_blocks(const Parser& parse) -> std::deque<decltype(parse(Lines{}))> {
  std::deque<decltype(parse(Lines{}))> parts;
  std::mutex mutex;
  FirstFailure failure;
  const bool several_blocks = !stream_->peek().empty();
#pragma omp parallel if (several_blocks)
  for (std::string storage;;) {
    std::unique_lock lock(mutex);
    const Index block = std::ssize(parts);
    Lines lines;
    decltype(&parts.back()) part = nullptr;
    failure.attempt(block, [&] {
      lines = take_block(storage);
      if (!lines.empty()) part = &parts.emplace_back();
    });
    lock.unlock();
    if (part == nullptr || !failure.attempt(block, [&] { *part = parse(lines); })) break;
  }
  failure.rethrow();
  return parts;
}

}  // namespace sbd::io
