// H c on a block of determinants outside a product, reduced at once to the sums of PT2.
//
// The block's rows are strings of one spin, and its columns strings of the other. Columns go in tiles, a lane each. The
// k-th arrivals of a tile's columns from one irrep form a *layer*. It has a panel with a row for each source string a
// of the rows' spin, which holds the signed amplitudes C[a, source of the arrival], and one for each orbital pair pq,
// which holds (pq|pair of the arrival). Then
//
//   r[row, column] = sum over the row's arrivals (a, pq) and over the layers of sign x panel[a] x panel[pq]
//                  + sum over the row's couplings (a, h) of h x C[a, column],
//
// in which all lanes read neighbouring numbers. A column inside the list has a first layer from itself, with the
// Coulomb field of its electrons. The second sum reads that layer, and only such columns have it.
#pragma once

#include "methods/pt2/rows.h"
#include "methods/pt2/second_order.h"

// The host's compiler would otherwise unroll such a short loop, and vectorize the one around it instead.
// NOLINTBEGIN(bugprone-macro-parentheses)
#ifdef __CUDACC__
#define SBD_EACH_LANE(lane, count, ...) for (int lane = 0; lane < (count); ++lane)
#else
#define SBD_PRAGMA(...) _Pragma(#__VA_ARGS__)
#define SBD_EACH_LANE(lane, count, ...) SBD_PRAGMA(omp simd __VA_ARGS__) for (int lane = 0; lane < (count); ++lane)
#endif
// NOLINTEND(bugprone-macro-parentheses)

namespace sbd {

struct ColumnTile {
  Index panels[max_irreps];  ///< By the irrep of the rows' sources. A panel's row holds all its layers.
  int layers[max_irreps];
  Index
      fields;  ///< Per orbital, the Coulomb energy of an electron with each column; and then the columns' own energies.
  Index rows;  ///< Later ones do not count.
  int targets[tile_width];  ///< -1 for padding.
};

struct TileSums {
  static constexpr Index run_length =
      4;  ///< Rows are dealt to a tile's items in such runs, as the first are the longest.

  RowsView rows;
  int row_irrep;
  int irreps;
  int orbitals;
  int sources[max_irreps];  ///< Of the rows' spin. So many rows of a panel hold amplitudes.
  bool rows_are_alpha;

  /// Under spin flip, a block is symmetric: a row before its column counts twice, and one after it not at all.
  bool is_triangle;
  const ColumnTile* tiles;
  Index items_per_tile;
  StringTable column_strings;
  const double* panels;
  SecondOrder terms;
  double* column_sums;  ///< Two per lane of each tile.
  double* row_sums;     ///< Of the correction alone, or null.

  /// Lets a GPU load two numbers at once.
  SBD_HOST_DEVICE static const double* aligned(const double* lanes) {
    return static_cast<const double*>(__builtin_assume_aligned(lanes, 16));
  }

  /// Works on `Count` lanes from `lane` on.
  template <int Count>
  SBD_HOST_DEVICE void run(Index item, int lane) const {
    const ColumnTile& tile = tiles[item / items_per_tile];
    double sums[2][Count] = {};
    for (Index first = item % items_per_tile * run_length; first < tile.rows; first += items_per_tile * run_length) {
      for (Index row = first; row < first + run_length && row < tile.rows; ++row) {
        double r[Count] = {};
        multiply<Count>(tile, rows.rows[row], lane, r);
        reduce<Count>(tile, row, lane, r, sums);
      }
    }
    double* totals = column_sums + 2 * (item / items_per_tile * tile_width + lane);
    for (int l = 0; l < Count; ++l) {
      if (sums[1][l] == 0) continue;
      atomic_add(totals + Index{2} * l, sums[0][l]);
      atomic_add(totals + Index{2} * l + 1, sums[1][l]);
    }
  }

  template <int Count>
  SBD_HOST_DEVICE void multiply(const ColumnTile& tile, const OutsideRow& row, int lane, double* r) const {
    const double* own = panels + tile.panels[row_irrep] + lane;
    const Index own_stride = Index{tile.layers[row_irrep]} * tile_width;
    for (Index k = row.first_coupling; k < row.first_coupling + row.couplings; ++k) {
      const double* amplitudes = aligned(own + rows.coupled_sources[k] * own_stride);
      const double coupling = rows.couplings[k];
      SBD_EACH_LANE(l, Count) r[l] += coupling * amplitudes[l];
    }
    for (int irrep = 0; irrep < irreps && row.target >= 0; ++irrep) {
      const Index stride = Index{tile.layers[irrep]} * tile_width;
      const double* panel = panels + tile.panels[irrep] + lane;
      const Index* range = rows.arrival_starts + Index{row.target} * irreps + irrep;
      for (Index k = range[0], end = range[1]; k < end && stride > 0; ++k) {
        const Arrival arrival = rows.arrivals[k];
        const double* amplitudes = panel + arrival.source * stride;
        const double* integrals = panel + (sources[irrep] + (arrival.signed_pair >> 1)) * stride;
        double dot[Count] = {};
        for (int layer = 0; layer < stride; layer += tile_width) {
          const double* left = aligned(amplitudes + layer);
          const double* right = aligned(integrals + layer);
          SBD_EACH_LANE(l, Count) dot[l] += left[l] * right[l];
        }
        const double sign = (arrival.signed_pair & 1) != 0 ? -1 : 1;
        SBD_EACH_LANE(l, Count) r[l] += sign * dot[l];
      }
    }
  }

  template <int Count>
  SBD_HOST_DEVICE void reduce(const ColumnTile& tile, Index row, int lane, const double* r,
                              double (*sums)[Count]) const {
    const double* fields = panels + tile.fields + lane;
    const StringView string = rows.strings[row];
    const OutsideRow& own = rows.rows[row];
    double diagonal[Count];
    SBD_EACH_LANE(l, Count) diagonal[l] = own.energy + fields[orbitals * tile_width + l];
    for_each_occupied(string, [&](int p) {
      SBD_EACH_LANE(l, Count) diagonal[l] += aligned(fields + Index{p} * tile_width)[l];
    });

    // Without a branch, so that the lanes stay in step. What may be an intruder is left for a closer look.
    double of_row = 0;
    double corrections[Count];
    int doubtful = 0;
    SBD_EACH_LANE(l, Count, reduction(+ : of_row, doubtful)) {
      const double gap = diagonal[l] - terms.energy;
      const int is_doubtful = gap < terms.least_gap() ? 1 : 0;
      corrections[l] = -r[l] * r[l] * (1 - is_doubtful) / (gap + is_doubtful * (1 - gap));
      doubtful += is_doubtful;
      of_row += corrections[l];
    }
    for (int l = 0; doubtful > 0 && l < Count; ++l) {
      if (r[l] == 0 || diagonal[l] - terms.energy >= terms.least_gap()) continue;
      const StringView other = column_strings[tile.targets[lane + l]];
      corrections[l] = terms(r[l], diagonal[l], rows_are_alpha ? string : other, rows_are_alpha ? other : string).first;
      of_row += corrections[l];
    }
    const int own_target = is_triangle ? own.target : -1;
    const int* columns = tile.targets + lane;
    const int mirrored = is_triangle ? 1 : 0;
    SBD_EACH_LANE(l, Count) {
      const double weight = 1 + mirrored * ((own_target < columns[l] ? 1 : 0) - (own_target > columns[l] ? 1 : 0));
      sums[0][l] += weight * corrections[l];
      sums[1][l] += weight * r[l] * r[l];
    }
    if (row_sums != nullptr && of_row != 0) atomic_add(row_sums + row, of_row);
  }
};

/// Runs the items of so many tiles, each on one thread with all its lanes in SIMD registers.
void sum_tiles_on_cpu(const TileSums& kernel, Index tiles);

}  // namespace sbd
