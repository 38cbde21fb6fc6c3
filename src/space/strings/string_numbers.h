#pragma once

#include "space/key_table.h"

namespace sbd {

/// Finds the position of a string among distinct ones, in kernels.
class StringNumbers {
 public:
  /// The strings are in the device's memory.
  StringNumbers(Device& device, const StringTable& strings, Index count, int orbitals);

  /// Most look-ups fail, which a sparse table does at the first slot.
  static constexpr double sparseness = 2.5;
  static double bytes(Index count, int orbitals) {
    return sparseness * static_cast<double>(count) * KeyTable<Index>::bytes_per_key(orbitals);
  }

  /// Both give -1 for a string that is not there.
  struct View {
    KeyTableView<Index> table;
    int orbitals;

    [[nodiscard]] SBD_HOST_DEVICE int of(const PackedKey& key) const {
      const Index* number = table.find(key);
      return number == nullptr ? -1 : static_cast<int>(*number);
    }
    [[nodiscard]] SBD_HOST_DEVICE int of(const StringView& string) const { return of(PackedKey(string, orbitals)); }

    /// Of the string of `key`, with an electron moved from q to p. The key ends as it was.
    [[nodiscard]] SBD_HOST_DEVICE int of_moved(PackedKey& key, int p, int q) const {
      key.flip(p);
      key.flip(q);
      const int number = of(key);
      key.flip(p);
      key.flip(q);
      return number;
    }
  };
  [[nodiscard]] View view() const { return {table_.view(), orbitals_}; }

 private:
  KeyTable<Index> table_;
  int orbitals_;
};

}  // namespace sbd
