// Keys on the host, for the short lists and the samples of scouting.
#pragma once

#include <array>
#include <span>

#include "core/word_set.h"
#include "models/electronic/integrals/sorted_excitations.h"
#include "sbd/basis/wavefunction.h"
#include "space/lists/keys.h"

namespace sbd {

/// Room for any key. What follows the key is zero.
using Key = std::array<Word, std::size_t{2} * max_words>;

inline StringPair strings_of(const Word* key, int orbitals) {
  const int words = words_for(orbitals);
  return {{{key, words}, {key + words, words}}};
}

inline Word* string_in(Key& key, Spin spin, int orbitals) {
  return key.data() + (spin == Spin::alpha ? 0 : words_for(orbitals));
}

Key key_of(const Basis& basis, Determinant determinant);

/// Of determinants that this rank holds, numbered like them.
WordSet keys_of(const Basis& basis, const Stretch& part);

Basis list_of(int orbitals, const WordSet& keys);

/// The amplitudes of a stretch, which may differ between the ranks. Collective.
std::vector<double> amplitudes_of(const Wavefunction& state, const Stretch& part);

/// The amplitudes that a state has in a part of its list, on the ranks that hold them. Collective.
std::shared_ptr<const Wavefunction> restricted(const Wavefunction& state, const Basis& part);

}  // namespace sbd
