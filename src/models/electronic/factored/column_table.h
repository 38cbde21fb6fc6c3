// The matrix D of the opposite-spin term, in the form that tensor cores read.
//
// A tile of 16 target beta strings keeps only the columns rs that it uses, 8 to a step. Consecutive tiles form a batch,
// as many as can have their source amplitudes and their part of V in shared memory together. So a block's memory bounds
// neither the number of strings nor that of orbitals.
#pragma once

#include <cstdint>
#include <vector>

#include "models/electronic/factored/opposite_spin.h"

namespace sbd {

inline constexpr int step_width = 8;

/// A lane's four elements of a step. Each is twice a slot of the batch's source amplitudes, plus 1 for a negative
/// sign. Slot 0 holds zero.
struct alignas(8) LaneSlots {
  std::array<std::uint16_t, 4> slots;
};

/// A lane's two columns of a step, as the v_offset() of their first link.
struct alignas(4) LanePairs {
  std::array<std::uint16_t, 2> offsets;
};

/// Steps of one tile, which one warp multiplies in one go.
struct alignas(16) Piece {
  int column;  ///< The position of the tile's first string.
  int order;
  Range steps;
};

/// V is kept as [slot / 4][link][slot % 4], with one spare link. Pairs that differ modulo 4 then share no memory bank
/// when a warp reads 8 links of each, nor do consecutive pairs when it writes them.
SBD_HOST_DEVICE constexpr int v_offset(int slot, int link, int links) {
  return (slot / 4 * (links + 1) + link) * 4 + slot % 4;
}

struct Batch {
  Range pieces;
  Range sources;  ///< In ColumnTable::indices: the source column of each slot from 1 on, within its irrep.
  Range pairs;    ///< In ColumnTable::indices: the pair of each slot, complemented if r = s.

  /// The last group of 8 links may read past the end of V.
  [[nodiscard]] SBD_HOST_DEVICE int shared_elements(int links) const {
    return v_offset(static_cast<int>(round_up(pairs.size(), 4)), 8, links) + sources.size() + 1;
  }
};

struct ColumnTable {
  /// A batch takes at most `capacity` elements of shared memory with `most_links` rows of V.
  ColumnTable(const OppositeSpinSetup& setup, int column_panel, int most_links, int capacity);

  /// [target irrep][source irrep], with a row of max_irreps.
  std::array<Range, std::size_t{max_irreps} * max_irreps> batches_of{};
  std::vector<Batch> batches;
  std::vector<Piece> pieces;
  std::vector<int> indices;
  Index steps = 0;

  /// Fills 32 LaneSlots and 4 LanePairs for each step. They are large, so the caller chooses the memory.
  void write_steps(const OppositeSpinSetup& setup, LaneSlots* slots, LanePairs* pairs) const;

 private:
  /// A tile's entries within a range of pairs. It makes one piece, or several if it is long.
  struct Origin {
    int batch;
    int column;
    int source_irrep;
    Range pairs;
    Range steps;
  };
  class Builder;
  ColumnTable() = default;
  void append(const ColumnTable& part);

  int most_links_ = 0;
  std::vector<Origin> origins_;
};

}  // namespace sbd
