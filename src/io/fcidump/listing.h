// The lines "value i j k l" of an FCIDUMP, as they are written. What their indices mean is settled in layout.h.
#pragma once

#include <array>
#include <deque>
#include <vector>

#include "input/text_file.h"

namespace sbd::io::fcidump {

/// Images of one integral that differ by less, relative to the larger of it and 1, are rounded copies of each other.
inline constexpr double rounding_tolerance = 2e-6;

struct Entry {
  double value;
  std::array<int, 4> index;  ///< (ij|kl) has four from 1 on, h_ij has two and then zeros, and the constant has zeros.
  Index line;

  [[nodiscard]] bool is_constant() const { return index[0] == 0; }
  [[nodiscard]] bool is_one_electron() const { return index[0] != 0 && index[2] == 0; }
  [[nodiscard]] bool is_two_electron() const { return index[2] != 0; }
};

/// Every line but the orbital energies, in the order of the file.
class Listing {
 public:
  /// Reads the rest of `file`. Throws InputError for a malformed line, or an index that no layout of `norb` allows.
  Listing(TextFile& file, int norb);

  template <class Visitor>
  void for_each(Visitor&& visit) const {
    for (const Block& block : blocks_) {
      for (const Packed& entry : block.entries) {
        const auto index = [&](int k) {
          return static_cast<int>(entry.place >> (k * index_bits) & ((1U << index_bits) - 1));
        };
        visit(Entry{entry.value,
                    {index(0), index(1), index(2), index(3)},
                    block.first_line + static_cast<Index>(entry.place >> (4 * index_bits))});
      }
    }
  }

 private:
  static constexpr int index_bits = 10;
  static_assert(2 * max_orbitals < 1 << index_bits && 2 * max_line_bytes < 1U << (64 - 4 * index_bits));

  /// Half the size of an Entry, since a file may have 1e8 of them.
  struct Packed {
    double value;
    std::uint64_t place;  ///< From the low bits up: i, j, k, l, and the line within the block.
  };
  struct Block {
    Index first_line = 0;
    std::vector<Packed> entries;
  };

  std::deque<Block> blocks_;
};

}  // namespace sbd::io::fcidump
