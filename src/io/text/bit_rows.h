// Text with one bitstring per row, as people save it: string lists, determinant lists and samples.
#pragma once

#include <array>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "io/text/text_file.h"
#include "sbd/core/bits.h"
#include "sbd/io/remarks.h"

namespace sbd::io {

/// Room for the strings of both spins.
using Bits = std::array<Word, std::size_t{2} * max_words>;

bool is_all_bits(std::string_view text);

/// The width that bitstrings must have.
struct BitWidth {
  int orbitals;
  int spins;

  /// Throws InputError beyond the limit on orbitals.
  BitWidth(int orbitals, int spins);

  [[nodiscard]] std::size_t characters() const { return static_cast<std::size_t>(orbitals) * spins; }

  [[nodiscard]] bool fits(std::string_view text) const { return text.size() == characters() && is_all_bits(text); }

  /// The bits of `text`, with bit 0 on the right. Any other text is refused.
  [[nodiscard]] Bits parse(std::string_view text, FilePlace place) const;

  /// Throws InputError with the likely cause.
  [[noreturn]] void refuse(std::string_view text, FilePlace place) const;
};

int count_electrons(std::span<const Word> string);

struct BitRow {
  Bits bits{};
  std::string_view text;    ///< The bitstring as it is written.
  std::string_view before;  ///< The field left of the bitstring, if any.
  std::string_view after;   ///< Likewise on its right.
};

/// Shots may also be written as input/shot_spelling.h describes.
enum class RowsOf : std::uint8_t { bitstrings, shots };

/// Finds the bitstring among the fields of a row. The first row decides which column that is.
class BitRows {
 public:
  /// Skips the comments and headings of `file`, so that its next line, if any, is the first row.
  BitRows(TextFile& file, BitWidth width, Remarks& remarks, RowsOf kind = RowsOf::bitstrings);

  /// Nothing for a blank line or a comment. Throws InputError for any other line without a bitstring.
  [[nodiscard]] std::optional<BitRow> parse(std::string_view line, FilePlace place) const;

 private:
  using Fields = std::vector<std::string_view>;

  void split(std::string_view line, Fields& fields, FilePlace place) const;
  [[nodiscard]] bool fits(std::string_view field) const;
  [[nodiscard]] bool is_heading(const Fields& fields) const;
  [[nodiscard]] std::size_t find_column(const Fields& fields, FilePlace place) const;

  BitWidth width_;
  RowsOf kind_;
  std::size_t columns_ = 0;
  std::size_t column_ = 0;
};

}  // namespace sbd::io
