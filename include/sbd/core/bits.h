// Occupation strings as arrays of words: bit p % 64 of word p / 64 is orbital p.
#pragma once

#include <cstdint>

#include "sbd/core/types.h"

namespace sbd {

using Word = std::uint64_t;
inline constexpr int word_bits = 64;

SBD_HOST_DEVICE constexpr int words_for(int orbitals) { return (orbitals + word_bits - 1) / word_bits; }
inline constexpr int max_words = words_for(max_orbitals);

SBD_HOST_DEVICE constexpr bool is_occupied(const Word* string, int orbital) {
  return ((string[orbital / word_bits] >> (orbital % word_bits)) & 1U) != 0;
}

SBD_HOST_DEVICE constexpr void flip_orbital(Word* string, int orbital) {
  string[orbital / word_bits] ^= Word{1} << (orbital % word_bits);
}

/// The bits that the numbers below `count` need.
constexpr int bits_for(Index count) { return count <= 1 ? 0 : 1 + bits_for((count + 1) / 2); }

template <class Unsigned>
SBD_HOST_DEVICE inline int count_bits(Unsigned word) {
#ifdef __CUDA_ARCH__
  return sizeof(Unsigned) == 4 ? __popc(static_cast<unsigned>(word)) : __popcll(word);
#else
  return __builtin_popcountll(word);
#endif
}

/// Position of the lowest set bit of a nonzero word.
template <class Unsigned>
SBD_HOST_DEVICE inline int lowest_bit(Unsigned word) {
#ifdef __CUDA_ARCH__
  return (sizeof(Unsigned) == 4 ? __ffs(static_cast<int>(word)) : __ffsll(static_cast<long long>(word))) - 1;
#else
  return __builtin_ctzll(word);
#endif
}

/// Bits that look random, and depend only on `counter` (the finalizer of SplitMix64).
SBD_HOST_DEVICE constexpr std::uint64_t scrambled_bits(std::uint64_t counter) {
  std::uint64_t bits = (counter + 1) * 0x9e3779b97f4a7c15U;
  bits = (bits ^ (bits >> 30U)) * 0xbf58476d1ce4e5b9U;
  bits = (bits ^ (bits >> 27U)) * 0x94d049bb133111ebU;
  return bits ^ (bits >> 31U);
}

/// The same as a number in [0, 1).
SBD_HOST_DEVICE constexpr double scrambled(std::uint64_t counter) {
  return static_cast<double>(scrambled_bits(counter) >> 11U) * 0x1p-53;
}

}  // namespace sbd
