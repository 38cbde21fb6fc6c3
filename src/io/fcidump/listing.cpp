#include "io/fcidump/listing.h"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "io/fcidump/namelist.h"

namespace sbd::io::fcidump {
namespace {

constexpr bool ends_line(char c) { return c == '\n' || starts_comment(c); }
constexpr bool ends_field(char c) { return is_separator(c) || ends_line(c); }

/// A number in any of Fortran's spellings: 1.5D-3, +1.5Q-3, or 1.5-103 when the exponent leaves no room for its letter.
std::optional<double> parse_fortran_number(std::string_view field) {
  std::string text(field.substr(field.starts_with('+') ? 1 : 0));
  const std::size_t exponent = text.find_first_of("DdQqEe+-", 1);
  if (exponent != std::string::npos) text.replace(exponent, is_letter(text[exponent]) ? 1 : 0, 1, 'e');
  double value = 0;
  const auto [end, status] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (end != text.data() + text.size() || status == std::errc::invalid_argument) return std::nullopt;
  if (status == std::errc::result_out_of_range) return text.find("e-") != std::string::npos ? 0 : HUGE_VAL;
  return value;
}

/// Reads one line. Every scan stops at the '\n' that closes it, so none needs a bound.
class LineParser {
 public:
  LineParser(std::string_view line, FilePlace place) : line_(line), place_(place), at_(line.data()) {}

  /// Nothing for a blank line, a comment or an orbital energy.
  std::optional<Entry> parse(int norb) {
    if (!find_field()) return std::nullopt;
    Entry entry{read_value(), {}, place_.line};
    for (int& index : entry.index) index = read_index(norb);
    if (find_field()) fail_fields();
    const auto [i, j, k, l] = entry.index;
    if (i != 0 && j == 0 && k == 0 && l == 0) return std::nullopt;
    if ((i == 0) != (j == 0) || (k == 0) != (l == 0) || (i == 0 && k != 0)) {
      place_.fail("the indices {} {} {} {} name no integral; orbitals count from 1", i, j, k, l);
    }
    return entry;
  }

 private:
  bool find_field() {
    while (is_separator(*at_)) ++at_;
    return !ends_line(*at_);
  }

  [[nodiscard]] std::string_view field() const { return {at_, std::find_if(at_, line_.end(), ends_field)}; }

  double read_value() {
    double value = 0;
    const auto [end, status] = std::from_chars(at_, line_.end(), value);
    if (status == std::errc{} && ends_field(*end) && std::isfinite(value)) {
      at_ = end;
      return value;
    }
    if (*at_ == '(') place_.fail("complex integrals such as {} are not supported", excerpt(line_));
    const std::string_view text = field();
    const std::optional<double> number = parse_fortran_number(text);
    if (!number) {
      place_.fail("{} is not a number; expected 'value i j k l'{}", excerpt(text),
                  text.end() == line_.end() ? ". Is the file cut off?" : "");
    }
    if (!std::isfinite(*number)) place_.fail("the integral is {}; integrals must be finite", excerpt(text));
    at_ = text.end();
    return *number;
  }

  int read_index(int norb) {
    if (!find_field()) place_.fail("{} has fewer fields than 'value i j k l'; is the file cut off?", excerpt(line_));
    const int largest = std::min(2 * norb, 2 * max_orbitals);
    const char* end = at_;
    int index = 0;
    for (; is_digit(*end) && index <= largest; ++end) index = 10 * index + (*end - '0');
    if (index > largest || !ends_field(*end)) fail_index(norb);
    at_ = end;
    return index;
  }

  [[noreturn]] void fail_index(int norb) {
    const std::string_view text = field();
    int fields = 0;
    for (at_ = line_.data(); find_field(); at_ = field().end()) ++fields;
    if (fields > 5) fail_fields();
    if (std::ranges::all_of(text, is_digit)) place_.fail("the index {} is above NORB={}", excerpt(text), norb);
    place_.fail("{} is not an orbital index", excerpt(text));
  }

  [[noreturn]] void fail_fields() const {
    place_.fail("{} has more fields than 'value i j k l'; complex integrals and decimal commas are not supported",
                excerpt(line_));
  }

  std::string_view line_;
  FilePlace place_;
  const char* at_;
};

}  // namespace

Listing::Listing(TextFile& file, int norb) {
  blocks_ = file.parse_blocks([norb](const Lines& lines) {
    Block block{lines.place.line, {}};
    block.entries.reserve(lines.count);
    lines.for_each([&](std::string_view line, FilePlace place) {
      const std::optional<Entry> entry = LineParser(line, place).parse(norb);
      if (!entry) return;
      std::uint64_t packed = entry->line - block.first_line;
      for (int k = 3; k >= 0; --k) packed = packed << index_bits | entry->index[k];
      block.entries.push_back({entry->value, packed});
    });
    return block;
  });
}

}  // namespace sbd::io::fcidump
