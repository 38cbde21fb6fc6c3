#include "io/text/shot_spelling.h"

#include <algorithm>
#include <bit>
#include <charconv>
#include <string>

namespace sbd::io {
namespace {

Bits parse_integer(std::string_view text, BitWidth width, FilePlace place) {
  const int digit_bits = text[1] == 'b' ? 1 : 4;
  Bits bits{};
  std::size_t position = 0;
  for (const char* digit = text.end() - 1; digit != text.begin() + 1; --digit, position += digit_bits) {
    Word value = 0;
    if (std::from_chars(digit, digit + 1, value, 1 << digit_bits).ec != std::errc{}) {
      place.fail("{} is not a {} number", excerpt(text), digit_bits == 1 ? "binary" : "hexadecimal");
    }
    if (value == 0) continue;
    if (position + std::bit_width(value) > width.characters()) {
      place.fail("the shot {} has more than the {} bits that {} orbitals of both spins need", excerpt(text),
                 width.characters(), width.orbitals);
    }
    bits[position / word_bits] |= value << (position % word_bits);
  }
  return bits;
}

std::string without_spaces(std::string_view text) {
  std::string joined(text);
  std::erase(joined, ' ');
  return joined;
}

}  // namespace

bool has_base_prefix(std::string_view text) {
  return text.size() > 2 && (text.starts_with("0x") || text.starts_with("0X") || text.starts_with("0b"));
}

bool spells_shot(std::string_view field, BitWidth width) {
  return has_base_prefix(field) || width.fits(without_spaces(field));
}

Bits parse_shot(std::string_view text, BitWidth width, FilePlace place) {
  return has_base_prefix(text) ? parse_integer(text, width, place) : width.parse(without_spaces(text), place);
}

void join_registers(std::vector<std::string_view>& fields, BitWidth width, FilePlace place) {
  if (std::ranges::any_of(fields, [&](std::string_view field) { return spells_shot(field, width); })) return;
  std::optional<std::pair<std::size_t, std::size_t>> found;
  for (std::size_t first = 0; first < fields.size(); ++first) {
    std::size_t bits = 0;
    for (std::size_t last = first; last < fields.size() && bits < width.characters(); ++last) {
      const bool follows = last == first || std::string_view(fields[last - 1].end(), fields[last].begin()) == " ";
      if (!follows || !is_all_bits(fields[last])) break;
      bits += fields[last].size();
      if (bits != width.characters()) continue;
      if (found) place.fail("the count cannot be told from the registers of the shot; put a comma between them");
      found = {first, last};
    }
  }
  if (!found) return;
  const auto [first, last] = *found;
  fields[first] = {fields[first].begin(), fields[last].end()};
  fields.erase(fields.begin() + first + 1, fields.begin() + last + 1);
}

}  // namespace sbd::io
