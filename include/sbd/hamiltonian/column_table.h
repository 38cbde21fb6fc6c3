// The matrix D of the opposite-spin term, in the form that tensor cores read.
//
// A tile of 16 target beta strings keeps only the columns rs that it uses, 8 to a step. Consecutive tiles form a batch,
// as many as can have their source amplitudes and their part of V in shared memory together. So a block's memory bounds
// neither the number of strings nor that of orbitals.
#pragma once

#include <cstdint>
#include <vector>

#include "sbd/hamiltonian/opposite_spin.h"

namespace sbd {

inline constexpr int step_width = 8;

/// A lane's four elements of a step. Each is a slot of the batch's source amplitudes, with the sign in the top bit.
/// Slot 0 holds zero.
struct alignas(8) LaneSlots {
  std::array<std::uint16_t, 4> slots;
};

/// A lane's two columns of a step, as slots of the batch's pairs.
struct alignas(4) LanePairs {
  std::array<std::uint16_t, 2> slots;
};

/// Steps of one tile, which one warp multiplies in one go.
struct alignas(16) Piece {
  int column;  ///< The position of the tile's first string.
  int order;
  Range steps;
};

struct Batch {
  Range pieces;
  Range sources;  ///< In ColumnTable::indices: the source column of each slot from 1 on, within its irrep.
  Range pairs;    ///< In ColumnTable::indices: the pair of each slot, complemented if r = s.

  /// Rows of V that are 4 more than a multiple of 8 apart, read at pairs that differ modulo 4, share no memory bank.
  [[nodiscard]] SBD_HOST_DEVICE int v_stride() const { return static_cast<int>(round_up(pairs.size() + 4, 8)) - 4; }
  [[nodiscard]] SBD_HOST_DEVICE int shared_elements(int links) const { return links * v_stride() + sources.size() + 1; }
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

  std::vector<Origin> origins_;
};

}  // namespace sbd
