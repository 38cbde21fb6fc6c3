#include <charconv>

#include "io/text/shot_spelling.h"
#include "io/text/shots.h"

namespace sbd::io {
namespace {

std::optional<double> parse_number(std::string_view field) {
  double number = 0;
  const auto [end, status] = std::from_chars(field.begin(), field.end(), number);
  return status == std::errc{} && end == field.end() ? std::optional(number) : std::nullopt;
}

/// Whether a number goes on after `field`, as in 1,234 or 0,25: digits follow a mark that is not the line's delimiter.
bool has_digit_group(std::string_view line, std::string_view field) {
  const std::size_t first = field.data() - line.data();
  const std::string_view rest = line.substr(first + field.size());
  return rest.size() > 1 && is_digit(rest[1]) && rest[0] != line[first - 1] &&
         !(is_blank(rest[0]) && is_blank(line[first - 1]));
}

/// Where the spaces between the registers of a shot are. One between its halves is left out, as beyond doubt.
std::vector<std::size_t> register_breaks(std::string_view shot) {
  std::vector<std::size_t> breaks;
  for (std::size_t at = shot.find(' '); at != std::string_view::npos; at = shot.find(' ', at + 1)) breaks.push_back(at);
  if (breaks.size() == 1 && 2 * breaks.front() + 1 == shot.size()) breaks.clear();
  return breaks;
}

}  // namespace

void read_text_shots(TextFile& file, BitWidth width, const ShotVisitor& visit, Remarks& remarks) {
  // Numbers before the bitstrings are counts, as from `uniq -c`, or row numbers, as from pandas. Only all of them tell.
  std::vector<std::pair<Bits, double>> prefixed;
  const BitRows rows(file, width, remarks, RowsOf::shots);
  std::optional<std::vector<std::size_t>> first_breaks;
  for (; const auto line = file.peek_line(); file.skip_line()) {
    const auto row = rows.parse(*line, file.place());
    if (!row) continue;
    // A shot that has lost a leading zero, and a count of 1, would otherwise pass for two registers.
    if (!first_breaks) first_breaks = register_breaks(row->text);
    if (register_breaks(row->text) != *first_breaks) {
      file.place().fail("the shot {} has other registers than the first; has one of the two lost its leading zeros?",
                        excerpt(row->text));
    }
    const bool prefix = row->after.empty() && parse_number(row->before);
    const std::string_view field = prefix ? row->before : row->after;
    const auto count = field.empty() ? 1.0 : parse_number(field);
    if (!count || !is_count(*count)) {
      file.place().fail("the count {} is not a number of 0 or more, nor a quasi-probability", excerpt(field));
    }
    if (!row->after.empty() && has_digit_group(*line, row->after)) {
      file.place().fail("the count in {} is ambiguous; write it without a thousands mark or a decimal comma",
                        excerpt(*line));
    }
    if (prefix) {
      prefixed.emplace_back(row->bits, *count);
    } else {
      visit(row->bits, *count);
    }
  }

  bool consecutive = !prefixed.empty() && prefixed.front().second <= 1;
  bool has_zero = false;
  for (std::size_t k = 0; k < prefixed.size(); ++k) {
    consecutive = consecutive && prefixed[k].second == prefixed.front().second + static_cast<double>(k);
    has_zero = has_zero || prefixed[k].second == 0;
  }
  const FilePlace whole_file{file.name()};
  if (has_zero && !consecutive) {
    whole_file.fail("the numbers before the bitstrings could be counts or row labels; put counts after the bitstrings");
  }
  if (!prefixed.empty()) {
    remarks.notes.push_back(
        whole_file.message("took the numbers before the bitstrings as {}", consecutive ? "row numbers" : "counts"));
  }
  for (const auto& [bits, count] : prefixed) visit(bits, consecutive ? 1 : count);
}

}  // namespace sbd::io
