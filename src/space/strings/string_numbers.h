#pragma once

#include "space/key_table.h"

namespace sbd {

/// Finds the position of a string among distinct ones, in kernels.
class StringNumbers {
 public:
  /// The strings are in the device's memory.
  StringNumbers(Device& device, const StringTable& strings, Index count, int orbitals);

  static double bytes(Index count, int orbitals) {
    return static_cast<double>(count) * (KeyTable<Index>::bytes_per_key(orbitals) + sizeof(std::uint32_t));
  }

  /// Both give -1 for a string that is not there.
  struct View {
    KeyTableView<Index> table;
    int orbitals;

    /// Most look-ups fail. A Bloom filter tells that from a cache, with two bits in one of its words.
    std::uint32_t* filter;
    Index filter_size;
    [[nodiscard]] SBD_HOST_DEVICE std::uint32_t* filter_word(Word hash) const {
      return filter + ((hash >> 32U) * filter_size >> 32U);
    }
    SBD_HOST_DEVICE static std::uint32_t filter_bits(Word hash) {
      return 1U << (hash & 31U) | 1U << (hash >> 5U & 31U);
    }

    [[nodiscard]] SBD_HOST_DEVICE int of(const PackedKey& key) const {
      if (const Word hash = key.hash(); (~*filter_word(hash) & filter_bits(hash)) != 0) return -1;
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
  [[nodiscard]] View view() const { return {table_.view(), orbitals_, filter_.data(), filter_.size()}; }

 private:
  KeyTable<Index> table_;
  int orbitals_;
  Buffer<std::uint32_t> filter_;
};

}  // namespace sbd
