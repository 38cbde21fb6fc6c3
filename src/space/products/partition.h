#pragma once

#include <algorithm>
#include <array>
#include <memory>
#include <vector>

#include "parallel/places.h"
#include "sbd/basis/basis.h"
#include "space/sector.h"
#include "space/strings/string_axis.h"

namespace sbd {

/// A dense block of amplitudes: alpha positions by beta positions, row-major, within a flat buffer.
struct Block {
  Index offset = 0;
  Range rows;
  Range columns;

  [[nodiscard]] SBD_HOST_DEVICE Index size() const { return Index{rows.size()} * columns.size(); }
  [[nodiscard]] SBD_HOST_DEVICE Index at(int row, int column) const {
    return offset + Index{row - rows.begin} * columns.size() + (column - columns.begin);
  }
};

/// The part of a sector that a kernel reads or writes at one time: a block per alpha irrep.
struct Panel {
  std::array<Block, max_irreps> blocks;
  Index size = 0;
};

/// About the elements that a product takes, where one list may be shorter than a tile.
inline Index tiled_size(const Basis& basis) {
  return std::max(basis.size(), tile_width * std::max(basis.alpha().size(), basis.beta().size()));
}

/// The two panels of a product.
enum class Side : std::uint8_t { source, target };

/// Into how many panels a rank cuts its source rows and its target columns.
struct PanelCounts {
  int rows = 1;
  int columns = 1;
};

/// The Split::skew of the beta axis.
///
/// Under spin flip a rank needs the mirror images of its tiles. If both axes are dealt in step, some ranks own those
/// and send less, by a third on a 2 by 2 grid. A skew evens that out, but makes every rank a peer of every other. So
/// large grids, where the difference is a few percent, go without.
int beta_skew(const Grid& grid, bool spin_flip);

/// How a product basis is cut up by symmetry, ranks and panels. It is the same on every rank.
///
/// Rank (i, j) owns the tiles whose alpha owner is i and whose beta owner is j. In a product with H, it reads its alpha
/// rows over all beta strings, and computes their contribution to all alpha strings of its beta columns.
class Partition {
 public:
  Partition(Basis basis, const Symmetry& symmetry, const Grid& grid, PanelCounts panels);

  [[nodiscard]] const Basis& basis() const { return basis_; }
  [[nodiscard]] const StringAxis& alpha() const { return *alpha_; }
  [[nodiscard]] const StringAxis& beta() const { return *beta_; }
  [[nodiscard]] const StringAxis& axis(Spin spin) const { return spin == Spin::alpha ? alpha() : beta(); }
  [[nodiscard]] const PointGroup& group() const { return group_; }
  [[nodiscard]] int irreps() const { return group_.irreps; }
  [[nodiscard]] bool spin_flip() const { return spin_flip_; }
  [[nodiscard]] const Grid& grid() const { return grid_; }
  [[nodiscard]] const PanelCounts& panels() const { return panels_; }

  /// Those that are not empty.
  [[nodiscard]] const std::vector<Sector>& sectors() const { return sectors_; }

  /// The number of basis functions of a sector, over all ranks.
  [[nodiscard]] Index dimension(const Sector& sector) const;

  /// The strings of `spin` that a rank works on in one panel, by irrep: source rows for alpha, target columns for beta.
  [[nodiscard]] std::vector<Range> panel_strings(Spin spin, const Place& place, int panel) const;

  [[nodiscard]] Panel panel(Side side, const Sector& sector, const Place& place, int number) const;

  /// The beta tiles that the owner `place` stores beside an alpha tile of its own. Under spin flip, only tiles on or
  /// below the diagonal are stored.
  [[nodiscard]] Range stored_tiles(const Sector& sector, const Place& place, int alpha_tile) const;

  /// The elements of a sector's vector that a rank stores, with padding.
  [[nodiscard]] Index stored_size(const Sector& sector, const Place& place) const;

  /// Under spin flip: the tile on the other spin's axis that has the same strings.
  [[nodiscard]] int twin_tile(Spin spin, int tile) const;

 private:
  Basis basis_;
  PointGroup group_;
  bool spin_flip_;
  Grid grid_;
  PanelCounts panels_;
  std::shared_ptr<const StringAxis> alpha_;
  std::shared_ptr<const StringAxis> beta_;
  std::vector<Sector> sectors_;
};

/// A partition as one rank's device sees it.
class LocalPartition : public Partition {
 public:
  LocalPartition(Device& device, const Partition& partition, const Place& place)
      : Partition(partition), place_(place), device_alpha_(std::make_shared<DeviceAxis>(device, alpha())) {
    device_beta_ = &alpha() == &beta() ? device_alpha_ : std::make_shared<DeviceAxis>(device, beta());
  }

  [[nodiscard]] const Place& place() const { return place_; }
  [[nodiscard]] AxisView view(Spin spin) const { return (spin == Spin::alpha ? device_alpha_ : device_beta_)->view(); }
  [[nodiscard]] int panel_count(Spin spin) const { return spin == Spin::alpha ? panels().rows : panels().columns; }
  [[nodiscard]] std::vector<Range> strings(Spin spin, int panel) const { return panel_strings(spin, place_, panel); }

 private:
  Place place_;
  std::shared_ptr<const DeviceAxis> device_alpha_;
  std::shared_ptr<const DeviceAxis> device_beta_;
};

}  // namespace sbd
