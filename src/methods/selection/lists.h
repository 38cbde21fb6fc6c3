// Lists of determinants as sets of keys. A key is the words of the alpha string, and then those of the beta string.
#pragma once

#include <array>
#include <span>

#include "core/word_set.h"
#include "models/electronic/integrals/sorted_excitations.h"
#include "sbd/basis/basis.h"

namespace sbd {

/// Room for any key. What follows the key is zero.
using Key = std::array<Word, std::size_t{2} * max_words>;

inline int key_width(int orbitals) { return 2 * words_for(orbitals); }

inline StringPair strings_of(const Word* key, int orbitals) {
  const int words = words_for(orbitals);
  return {{{key, words}, {key + words, words}}};
}

inline Word* string_in(Key& key, Spin spin, int orbitals) {
  return key.data() + (spin == Spin::alpha ? 0 : words_for(orbitals));
}

Key key_of(const Basis& basis, Index position);
WordSet keys_of(const Basis& basis);
Basis list_of(int orbitals, std::initializer_list<const WordSet*> parts);

/// Every determinant that any of the bases has.
Basis united(std::span<const Basis> bases);

}  // namespace sbd
