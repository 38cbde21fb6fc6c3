// Strings of a length known at compile time, for the rules of slater_condon.h. They live in registers, and the loops
// over their units unroll.
#pragma once

#include <array>
#include <cstdint>

#include "space/strings/string_view.h"

namespace sbd {

template <class UnitType, int Count>
class FixedString {
 public:
  using Unit = UnitType;
  static constexpr int bits = 8 * sizeof(Unit) * Count;

  /// The string must have words_for(bits) words, and no electron beyond `bits`.
  SBD_HOST_DEVICE explicit FixedString(const StringView& string) {
    for (int i = 0; i < Count; ++i) units_[i] = static_cast<Unit>(string[i]);
  }

  [[nodiscard]] SBD_HOST_DEVICE static constexpr int size() { return Count; }
  SBD_HOST_DEVICE Unit operator[](int i) const { return units_[i]; }

 private:
  static_assert(Count == 1 || sizeof(Unit) == sizeof(Word));
  std::array<Unit, Count> units_{};
};

using String32 = FixedString<std::uint32_t, 1>;
using String64 = FixedString<Word, 1>;
using String128 = FixedString<Word, 2>;

/// move_sign() without branches, by 32-bit population counts over masked words: a GPU has no wider ones.
template <class String>
SBD_HOST_DEVICE std::int8_t move_sign_32bit(const String& string, int p, int q) {
  constexpr int bits = 32;
  const auto below = [](int bit) {
    const int clamped = bit < 0 ? 0 : bit > bits ? bits : bit;
    return static_cast<std::uint32_t>((std::uint64_t{1} << clamped) - 1);
  };
  const int low = (p < q ? p : q) + 1;
  const int high = p < q ? q : p;
  int between = 0;
  for (int i = 0; i < string.size(); ++i) {
    for (int shift = 0; shift < unit_bits<String>; shift += bits) {
      const int first = i * unit_bits<String> + shift;
      between += count_bits(static_cast<std::uint32_t>(string[i] >> shift) & below(high - first) & ~below(low - first));
    }
  }
  return static_cast<std::int8_t>(1 - 2 * (between & 1));
}

}  // namespace sbd
