// Determinants by their strings, in a device's memory. A key is the words of the alpha string, and then those of the
// beta string. Functions of a team are collective.
#pragma once

#include "device/team.h"
#include "sbd/basis/basis.h"
#include "space/strings/string_view.h"

namespace sbd {

SBD_HOST_DEVICE inline int key_width(int orbitals) { return 2 * words_for(orbitals); }

SBD_HOST_DEVICE inline void write_key(const StringView& alpha, const StringView& beta, Index place, Word* keys) {
  for (int i = 0; i < alpha.size(); ++i) {
    keys[2 * place * alpha.size() + i] = alpha[i];
    keys[(2 * place + 1) * alpha.size() + i] = beta[i];
  }
}

/// Those of this rank's own_part().
Buffer<Word> own_keys(const Team& team, const Basis& basis);

/// The list of the keys of all ranks, sharded over them. They may repeat, and have the orbitals and electrons of
/// `like`. Throws MemoryError if their strings are too many.
Basis make_list(const Team& team, const Basis& like, Buffer<Word> keys);

/// Every determinant that any of the bases has, as such a list. One list alone stays as it is.
Basis united(const Team& team, std::span<const Basis> bases);

}  // namespace sbd
