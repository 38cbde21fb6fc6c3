// The lines "value i j k l" of an FCIDUMP, as they are written. What their indices mean is settled in index_scheme.h.
#pragma once

#include <array>
#include <deque>
#include <vector>

#include "io/text/text_file.h"

namespace sbd::io::fcidump {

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
  /// Reads the rest of `file`. Throws InputError for a malformed line, or an index that no scheme of `norb` allows.
  Listing(TextFile& file, int norb);

  template <class Visitor>
  void for_each(Visitor&& visit) const {
    for (const Block& block : blocks_) block.for_each(visit);
  }

  /// Like for_each(), but frees the entries as it goes, so that the visitor can reuse their memory.
  template <class Visitor>
  void drain(Visitor&& visit) && {
    for (; !blocks_.empty(); blocks_.pop_front()) blocks_.front().for_each(visit);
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

    template <class Visitor>
    void for_each(Visitor& visit) const {
      for (const auto [value, place] : entries) {
        Entry entry{value, {}, first_line + static_cast<Index>(place >> (4 * index_bits))};
        for (int k = 0; k < 4; ++k) {
          entry.index[k] = static_cast<int>(place >> (k * index_bits)) & ((1 << index_bits) - 1);
        }
        visit(entry);
      }
    }
  };

  std::deque<Block> blocks_;
};

}  // namespace sbd::io::fcidump
