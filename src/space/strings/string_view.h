// Occupation strings and the moves between them, for the host and the GPU.
#pragma once

#include "sbd/core/bits.h"

namespace sbd {

/// A string whose length is known at run time. The rules take any type with this interface.
struct StringView {
  using Unit = Word;
  const Word* units;
  int count;

  [[nodiscard]] SBD_HOST_DEVICE int size() const { return count; }
  SBD_HOST_DEVICE Word operator[](int i) const { return units[i]; }
};

/// Strings of equal length, one after the other.
struct StringTable {
  const Word* words;
  int words_per_string;

  SBD_HOST_DEVICE StringView operator[](Index i) const { return {words + i * words_per_string, words_per_string}; }
};

template <class String>
inline constexpr int unit_bits = 8 * sizeof(typename String::Unit);

/// Calls visit(p) for the orbitals that `string` occupies and `other` does not, ascending.
template <class String, class Visitor>
SBD_HOST_DEVICE void for_each_only_in(const String& string, const String& other, Visitor visit) {
  for (int i = 0; i < string.size(); ++i) {
    for (auto bits = string[i] & ~other[i]; bits != 0; bits &= bits - 1) {
      visit(i * unit_bits<String> + lowest_bit(bits));
    }
  }
}

template <class String, class Visitor>
SBD_HOST_DEVICE void for_each_occupied(const String& string, Visitor visit) {
  for (int i = 0; i < string.size(); ++i) {
    for (auto bits = string[i]; bits != 0; bits &= bits - 1) visit(i * unit_bits<String> + lowest_bit(bits));
  }
}

/// The number of electrons that move between two strings.
template <class String>
SBD_HOST_DEVICE int excitation_level(const String& bra, const String& ket) {
  int level = 0;
  for (int i = 0; i < bra.size(); ++i) level += count_bits(bra[i] & ~ket[i]);
  return level;
}

/// The sign of moving an electron between orbitals p and q: -1 for each electron in between.
template <class String>
SBD_HOST_DEVICE int move_sign(const String& string, int p, int q) {
  using Unit = typename String::Unit;
  constexpr int bits = unit_bits<String>;
  const int low = (p < q ? p : q) + 1;
  const int high = p < q ? q : p;
  if (string.size() == 1) {  // Without branches, which a CPU would mispredict.
    return 1 - 2 * (count_bits(string[0] & ((Word{1} << high) - 1) & (low < word_bits ? ~Word{0} << low : 0)) & 1);
  }
  int between = 0;
  for (int i = 0; i < string.size(); ++i) {
    if (high <= i * bits || low >= (i + 1) * bits) continue;
    Unit part = string[i];
    if (low > i * bits) part &= ~Unit{0} << (low - i * bits);
    if (high < (i + 1) * bits) part &= ~(~Unit{0} << (high - i * bits));
    between += count_bits(part);
  }
  return 1 - 2 * (between & 1);
}

/// bra = sign p+ q ket.
struct Single {
  int p = 0;
  int q = 0;
  int sign = 1;
};

/// bra = sign (r+ s) (p+ q) ket, with four different orbitals.
struct Double {
  int p = 0;
  int q = 0;
  int r = 0;
  int s = 0;
  int sign = 1;
};

template <class String>
[[gnu::always_inline]] SBD_HOST_DEVICE inline Single single_between(const String& bra, const String& ket) {
  Single move;
  for (int i = 0; i < bra.size(); ++i) {
    if (const auto filled = bra[i] & ~ket[i]; filled != 0) move.p = i * unit_bits<String> + lowest_bit(filled);
    if (const auto emptied = ket[i] & ~bra[i]; emptied != 0) move.q = i * unit_bits<String> + lowest_bit(emptied);
  }
  move.sign = move_sign(ket, move.p, move.q);
  return move;
}

/// The second move is reckoned on the bra, which differs from the string that it acts on only at r and s.
template <class String>
SBD_HOST_DEVICE int double_sign(const String& bra, const String& ket, int p, int q, int r, int s) {
  return move_sign(ket, p, q) * move_sign(bra, r, s);
}

/// The same from the ket alone: the first move changes the sign of the second if just one of its ends lies in between.
template <class String>
SBD_HOST_DEVICE int double_sign(const String& ket, int p, int q, int r, int s) {
  const bool crosses = ((p < r) != (p < s)) != ((q < r) != (q < s));
  return move_sign(ket, p, q) * move_sign(ket, r, s) * (crosses ? -1 : 1);
}

/// The orbital of the electron of that number, from 0.
template <class String>
SBD_HOST_DEVICE int nth_occupied(const String& string, int number) {
  int i = 0;
  for (; number >= count_bits(string[i]); ++i) number -= count_bits(string[i]);
  auto bits = string[i];
  for (; number > 0; --number) bits &= bits - 1;
  return i * unit_bits<String> + lowest_bit(bits);
}

struct OrderedPair {
  int high;
  int low;
};

/// The inverse of pair_index().
SBD_HOST_DEVICE inline OrderedPair nth_pair(int number) {
  int high = 0;
  while (number > high) number -= ++high;
  return {high, number};
}

template <class String>
SBD_HOST_DEVICE OrderedPair nth_occupied_pair(const String& string, int number) {
  const OrderedPair electrons = nth_pair(number);
  return {nth_occupied(string, electrons.high), nth_occupied(string, electrons.low)};
}

template <class String>
SBD_HOST_DEVICE Double double_between(const String& bra, const String& ket) {
  Double move;
  for_each_only_in(bra, ket, [&](int orbital) {
    move.p = move.r;
    move.r = orbital;
  });
  for_each_only_in(ket, bra, [&](int orbital) {
    move.q = move.s;
    move.s = orbital;
  });
  move.sign = double_sign(bra, ket, move.p, move.q, move.r, move.s);
  return move;
}

}  // namespace sbd
