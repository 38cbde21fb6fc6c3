#include "io/text/bit_rows.h"

#include <algorithm>
#include <bit>
#include <cstring>

#include "io/text/shot_spelling.h"

namespace sbd::io {
namespace {

constexpr bool is_bit(char c) { return c == '0' || c == '1'; }

std::size_t count_bit_characters(std::string_view text) { return std::ranges::count_if(text, is_bit); }

bool has_exponent(std::string_view text) {
  return text.find("E+") != std::string_view::npos || text.find("e+") != std::string_view::npos;
}

/// Besides delimiters, these are the quotes and brackets of CSV and Python, and a spreadsheet's ="0011" and '0011.
constexpr bool separates_fields(char c) {
  return !is_digit(c) && (is_blank(c) || std::string_view(",;|:\"'=[]").find(c) != std::string_view::npos);
}

void split_fields(std::string_view line, std::vector<std::string_view>& fields) {
  fields.clear();
  const char* const end = std::ranges::find_if(line, starts_comment);
  for (const char* first = line.begin(); (first = std::find_if_not(first, end, separates_fields)) != end;) {
    const char* const last = std::find_if(first, end, separates_fields);
    fields.emplace_back(first, last);
    first = last;
  }
}

/// Sets the bits of `text` in `bits`, which are zero. Returns false if there is a character other than 0 and 1.
bool parse_bits(std::string_view text, Bits& bits) {
  static_assert(std::endian::native == std::endian::little);
  constexpr Word lowest_bits = 0x0101010101010101;
  Word strangers = 0;
  std::size_t bit = 0;
  for (; bit + 8 <= text.size(); bit += 8) {
    Word eight = 0;
    std::memcpy(&eight, &text[text.size() - bit - 8], 8);
    eight ^= '0' * lowest_bits;
    strangers |= eight & ~lowest_bits;
    // The product has the lowest bit of byte k at bit 63 - k.
    bits[bit / word_bits] |= (eight * 0x8040201008040201) >> 56 << (bit % word_bits);
  }
  for (; bit < text.size(); ++bit) {
    const Word digit = static_cast<unsigned char>(text[text.size() - bit - 1]) ^ Word { '0' };
    strangers |= digit & ~Word{1};
    bits[bit / word_bits] |= digit << (bit % word_bits);
  }
  return strangers == 0;
}

}  // namespace

bool is_all_bits(std::string_view text) { return std::ranges::all_of(text, is_bit); }

BitWidth::BitWidth(int orbitals, int spins) : orbitals(orbitals), spins(spins) {
  if (orbitals < 1 || orbitals > max_orbitals) {
    throw InputError(
        fmt::format("bitstrings of {} orbitals were asked for; the limits are 1 and {}", orbitals, max_orbitals));
  }
}

Bits BitWidth::parse(std::string_view text, FilePlace place) const {
  Bits bits{};
  if (text.size() != characters() || !parse_bits(text, bits)) refuse(text, place);
  return bits;
}

void BitWidth::refuse(std::string_view text, FilePlace place) const {
  constexpr std::string_view remedy = "format the column as text and save it again";
  if (!is_all_bits(text)) {
    if (has_exponent(text)) {
      place.fail("{} is a number, not a bitstring; if a spreadsheet made it one, {}", excerpt(text), remedy);
    }
    place.fail("{} is not a bitstring of {} characters, each 0 or 1", excerpt(text), characters());
  }
  std::string hint;
  if (spins == 1 && text.size() == 2 * characters()) {
    hint = "; strings of both spins go to --samples or --detfiles";
  } else if (text.size() < characters()) {
    hint = fmt::format("; if a spreadsheet dropped leading zeros, {}", remedy);
  }
  place.fail("the bitstring {} has width {}, but {} orbitals{} need {}{}", excerpt(text), text.size(), orbitals,
             spins == 1 ? "" : " of both spins", characters(), hint);
}

int count_electrons(std::span<const Word> string) {
  int electrons = 0;
  for (const Word word : string) electrons += count_bits(word);
  return electrons;
}

BitRows::BitRows(TextFile& file, BitWidth width, Remarks& remarks, RowsOf kind) : width_(width), kind_(kind) {
  constexpr std::size_t max_headings = 10;
  std::vector<std::pair<std::string, FilePlace>> headings;
  Fields fields;
  for (; const auto line = file.peek_line(); file.skip_line()) {
    split(*line, fields, file.place());
    if (fields.empty()) continue;
    if (!is_heading(fields) || headings.size() == max_headings) {
      columns_ = fields.size();
      column_ = find_column(fields, file.place());
      break;
    }
    headings.emplace_back(*line, file.place());
  }

  for (const auto& [heading, place] : headings) {
    // A labelled row such as "HF,11" is no heading, but a bitstring that a spreadsheet has made a number.
    split_fields(heading, fields);
    if (column_ < fields.size() && (is_all_bits(fields[column_]) || has_exponent(fields[column_]))) {
      width_.refuse(fields[column_], place);
    }
    remarks.notes.push_back(place.message("skipped the heading {}", excerpt(heading)));
  }
}

std::optional<BitRow> BitRows::parse(std::string_view line, FilePlace place) const {
  std::optional<BitRow> row(std::in_place);
  while (!line.empty() && is_blank(line.back())) line.remove_suffix(1);
  row->text = line;
  if (line.size() == width_.characters() && parse_bits(line, row->bits)) return row;

  thread_local Fields fields;
  split(line, fields, place);
  if (fields.empty()) return std::nullopt;
  const std::size_t column = fields.size() == columns_ ? column_ : find_column(fields, place);
  row->text = fields[column];
  row->bits = kind_ == RowsOf::shots ? parse_shot(row->text, width_, place) : width_.parse(row->text, place);
  if (column > 0) row->before = fields[column - 1];
  if (column + 1 < fields.size()) row->after = fields[column + 1];
  return row;
}

void BitRows::split(std::string_view line, Fields& fields, FilePlace place) const {
  split_fields(line, fields);
  if (kind_ == RowsOf::shots) join_registers(fields, width_, place);
}

bool BitRows::fits(std::string_view field) const {
  return kind_ == RowsOf::shots ? spells_shot(field, width_) : width_.fits(field);
}

/// A heading has a word, and nothing that could be a bitstring with a slip in it.
bool BitRows::is_heading(const Fields& fields) const {
  const auto is_word = [](std::string_view field) {
    return std::ranges::count_if(field, is_letter) * 2 > std::ssize(field);
  };
  const auto is_near_bitstring = [&](std::string_view field) {
    return fits(field) || 2 * count_bit_characters(field) > std::max(field.size(), width_.characters());
  };
  return std::ranges::any_of(fields, is_word) && std::ranges::none_of(fields, is_near_bitstring);
}

/// The one bitstring of the right width, or else the field most like one, for the error to quote.
std::size_t BitRows::find_column(const Fields& fields, FilePlace place) const {
  const auto is_bitstring = [&](std::string_view field) { return fits(field); };
  const auto matches = std::ranges::count_if(fields, is_bitstring);
  if (matches > 1) place.fail("{} fields of the line could be its bitstring; give one bitstring per line", matches);
  const auto found = matches == 1 ? std::ranges::find_if(fields, is_bitstring)
                                  : std::ranges::max_element(fields, {}, count_bit_characters);
  return found - fields.begin();
}

}  // namespace sbd::io
