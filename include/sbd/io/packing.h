// How RIKEN SBD lays out bits in its files.
#pragma once

#include <algorithm>
#include <filesystem>
#include <span>
#include <string>

#include "sbd/core/bits.h"
#include "sbd/core/error.h"

namespace sbd::io {

/// Whether the extension is .bin, in any case, which marks SBD's binary lists.
bool is_binary_name(const std::filesystem::path& path);

inline constexpr int default_bit_length = 20;

/// SBD's --bit_length B: bit p lies at position p % B of word p / B, and a word takes 64 bits whatever B is.
class WordPacking {
 public:
  /// For strings of `bits` bits: the orbitals of one spin, or twice as many for an interleaved determinant.
  WordPacking(int bits, int bit_length) : bits_(bits), bit_length_(bit_length) {
    if (bit_length < 1 || bit_length > word_bits) {
      throw InputError("bit_length is " + std::to_string(bit_length) + "; the limits are 1 and 64");
    }
  }

  /// Packed words per string.
  [[nodiscard]] int words() const { return static_cast<int>(ceil_div(bits_, bit_length_)); }

  /// Overwrites the words() words of `packed` with `string`, which has words_for(bits) words.
  void pack(std::span<const Word> string, std::span<Word> packed) const {
    for (int k = 0; k < words(); ++k) {
      const int word = k * bit_length_ / word_bits;
      const int shift = k * bit_length_ % word_bits;
      packed[k] = string[word] >> shift;
      if (shift + used_bits(k) > word_bits) packed[k] |= string[word + 1] << (word_bits - shift);
      packed[k] &= mask(k);
    }
  }

  /// The inverse of pack(). Returns false if a bit is set that no string has, as happens with the wrong bit_length.
  [[nodiscard]] bool unpack(std::span<const Word> packed, std::span<Word> string) const {
    std::ranges::fill(string, 0);
    for (int k = 0; k < words(); ++k) {
      if ((packed[k] & ~mask(k)) != 0) return false;
      const int word = k * bit_length_ / word_bits;
      const int shift = k * bit_length_ % word_bits;
      string[word] |= packed[k] << shift;
      if (shift + used_bits(k) > word_bits) string[word + 1] |= packed[k] >> (word_bits - shift);
    }
    return true;
  }

 private:
  [[nodiscard]] int used_bits(int k) const { return std::min(bit_length_, bits_ - k * bit_length_); }
  [[nodiscard]] Word mask(int k) const { return ~Word{0} >> (word_bits - used_bits(k)); }

  int bits_;
  int bit_length_;
};

/// Moves bit p of the low half of a word to bit 2p.
constexpr Word spread_bits(Word word) {
  word &= 0x00000000FFFFFFFF;
  word = (word | word << 16) & 0x0000FFFF0000FFFF;
  word = (word | word << 8) & 0x00FF00FF00FF00FF;
  word = (word | word << 4) & 0x0F0F0F0F0F0F0F0F;
  word = (word | word << 2) & 0x3333333333333333;
  return (word | word << 1) & 0x5555555555555555;
}

/// Moves bit 2p to bit p, and drops the odd bits.
constexpr Word gather_bits(Word word) {
  word &= 0x5555555555555555;
  word = (word | word >> 1) & 0x3333333333333333;
  word = (word | word >> 2) & 0x0F0F0F0F0F0F0F0F;
  word = (word | word >> 4) & 0x00FF00FF00FF00FF;
  word = (word | word >> 8) & 0x0000FFFF0000FFFF;
  return (word | word >> 16) & 0x00000000FFFFFFFF;
}

/// Overwrites `determinant`, of words_for(2 * orbitals) words: bit 2p is alpha orbital p, and bit 2p + 1 is beta p.
inline void interleave(std::span<const Word> alpha, std::span<const Word> beta, std::span<Word> determinant) {
  for (std::size_t k = 0; k < determinant.size(); ++k) {
    const std::size_t shift = k % 2 * (word_bits / 2);
    determinant[k] = spread_bits(alpha[k / 2] >> shift) | spread_bits(beta[k / 2] >> shift) << 1;
  }
}

/// The inverse of interleave(). Overwrites `alpha` and `beta`, of words_for(orbitals) words each.
inline void deinterleave(std::span<const Word> determinant, std::span<Word> alpha, std::span<Word> beta) {
  for (std::size_t k = 0; k < alpha.size(); ++k) {
    const Word low = determinant[2 * k];
    const Word high = 2 * k + 1 < determinant.size() ? determinant[2 * k + 1] : 0;
    alpha[k] = gather_bits(low) | gather_bits(high) << (word_bits / 2);
    beta[k] = gather_bits(low >> 1) | gather_bits(high >> 1) << (word_bits / 2);
  }
}

/// The factor between an amplitude of SBD, whose creation operators are interleaved, and ours, in either direction:
/// -1 to the number of pairs of an occupied alpha orbital p and an occupied beta orbital q < p.
inline int interleaving_sign(std::span<const Word> alpha, std::span<const Word> beta) {
  int pairs = 0;
  Word carry = 0;  // All ones if the lower words hold an odd number of beta electrons.
  for (std::size_t k = 0; k < alpha.size(); ++k) {
    Word odd_below = beta[k] << 1;  // Becomes, at bit p, the parity of the beta electrons below p.
    for (int shift = 1; shift < word_bits; shift *= 2) odd_below ^= odd_below << shift;
    pairs += count_bits(alpha[k] & (odd_below ^ carry));
    if (count_bits(beta[k]) % 2 != 0) carry = ~carry;
  }
  return pairs % 2 == 0 ? 1 : -1;
}

}  // namespace sbd::io
