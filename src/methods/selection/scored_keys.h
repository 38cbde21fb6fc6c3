// Determinants with a number each, spread over the devices of a team. Functions of a team are collective.
#pragma once

#include "space/key_table.h"
#include "space/lists/keys.h"

namespace sbd {

/// This rank's, in no order.
struct ScoredKeys {
  Buffer<Word> words;
  Buffer<double> values;

  [[nodiscard]] Index count() const { return values.size(); }
};

void append(const Team& team, ScoredKeys& keys, ScoredKeys more);
void square_values(Device& device, ScoredKeys& keys);

SBD_HOST_DEVICE inline PackedKey packed(const StringView& alpha, const StringView& beta, int orbitals) {
  PackedKey key(2 * orbitals);
  key.flip(alpha, 0);
  key.flip(beta, orbitals);
  return key;
}

/// Whether keys with an infinite value count.
enum class Infinite : std::uint8_t { dropped, kept };

/// The entries of a table of packed() keys. Throws Error if it has filled up.
ScoredKeys entries_of(const Team& team, int orbitals, const KeyTableView<double>& table, Infinite infinite);

/// Each key once over all ranks, with the sum of its values or else the largest, which must not be negative.
ScoredKeys merged(const Team& team, int orbitals, ScoredKeys keys, Reduction reduction, Infinite infinite);

/// Goes from the largest value of all ranks down, and keeps each key that still fits into `room`. Its size is in
/// `sizes`, on the device, or else 1. Values must not be negative.
void keep_best(const Team& team, int orbitals, ScoredKeys& keys, Index room, const double* sizes = nullptr);

}  // namespace sbd
