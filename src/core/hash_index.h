#pragma once

#include <bit>
#include <cstdint>
#include <vector>

#include "sbd/core/types.h"

namespace sbd {

/// An open-addressed table from hash codes to the numbers of keys, which its user holds and compares.
class HashIndex {
 public:
  /// It must never be filled.
  explicit HashIndex(Index least_slots) : slots_(std::bit_ceil(static_cast<std::size_t>(least_slots))) {}

  [[nodiscard]] Index slots() const { return std::ssize(slots_); }

  /// The number with this code for which is_key(number) holds, or -1.
  template <class IsKey>
  [[nodiscard]] Index find(std::uint64_t code, IsKey is_key) const {
    for (std::size_t next = code;; ++next) {
      const std::uint64_t slot = slots_[next & (slots_.size() - 1)];
      if (slot == 0) return -1;
      const auto number = static_cast<Index>(slot & number_mask) - 1;
      if ((slot ^ code) <= number_mask && is_key(number)) return number;
    }
  }

  /// For a key that it does not have.
  void add(std::uint64_t code, Index number) {
    std::size_t next = code;
    while (slots_[next & (slots_.size() - 1)] != 0) ++next;
    slots_[next & (slots_.size() - 1)] = (code & ~number_mask) | (number + 1);
  }

 private:
  // A slot has the high bits of the code above the number plus one, or else 0.
  static constexpr std::uint64_t number_mask = (std::uint64_t{1} << 40) - 1;
  std::vector<std::uint64_t> slots_;
};

}  // namespace sbd
