#pragma once

#include "methods/pt2/amplitude_blocks.h"
#include "methods/pt2/tile_sums.h"

namespace sbd {

/// Some rows of one irrep, with all the columns that the state's irrep pairs them with. See tile_sums.h.
struct OutsideBlock {
  const Workplace& place;
  const AmplitudeBlocks& amplitudes;
  const IrrepNumbering& pairs;
  const SecondOrder& terms;

  Spin row_spin;
  const Reach& row_reach;
  const Reach& column_reach;
  int row_irrep;
  bool is_triangle;

  /// Per layer, the multiply-adds of one column with all rows; and those that it needs apart from its layers.
  double work_per_layer;
  double work_per_column;

  [[nodiscard]] int column_irrep() const { return row_irrep ^ amplitudes.irrep(); }
  [[nodiscard]] double work(int column) const;

  /// Adds each column's sums over the rows to `sums`, and each row's correction to `row_sums` on the device, unless
  /// that is null. The columns ascend. Collective: either the ranks have different rows, or else they share the columns
  /// out.
  void add_columns(const RowsView& rows, std::span<const int> columns, bool shares_columns, Index bytes,
                   std::span<Sums> sums, double* row_sums) const;
};

}  // namespace sbd
