#include "space/products/partition.h"

#include <algorithm>
#include <numeric>

namespace sbd {

int beta_skew(const Grid& grid, bool spin_flip) {
  constexpr int few_ranks = 16;
  const bool matters = spin_flip && std::gcd(grid.alpha, grid.beta) > 1 && grid.alpha * grid.beta <= few_ranks;
  return matters ? std::lcm(grid.alpha, grid.beta) : 0;
}

Partition::Partition(Basis basis, const Symmetry& symmetry, const Grid& grid, PanelCounts panels)
    : basis_(std::move(basis)), group_(symmetry.group), grid_(grid), panels_(panels) {
  const bool equal_lists = basis_.alpha() == basis_.beta();
  const Split rows{grid.alpha, grid.tasks, panels.rows};
  spin_flip_ = symmetry.spin_flip && equal_lists;
  const Split columns{grid.beta, 1, panels.columns, beta_skew(grid, spin_flip_)};
  alpha_ = std::make_shared<StringAxis>(basis_.alpha(), group_, rows);
  beta_ = equal_lists && rows == columns ? alpha_ : std::make_shared<StringAxis>(basis_.beta(), group_, columns);
  for (int irrep = 0; irrep < irreps(); ++irrep) {
    for (const int flip : spin_flip_ ? std::vector{1, -1} : std::vector{0}) {
      if (dimension({irrep, flip}) > 0) sectors_.push_back({irrep, flip});
    }
  }
}

Index Partition::dimension(const Sector& sector) const {
  Index pairs = 0;
  for (int irrep = 0; irrep < irreps(); ++irrep) {
    pairs += Index{alpha().strings_in(irrep)} * beta().strings_in(irrep ^ sector.irrep);
  }
  if (sector.flip == 0) return pairs;
  const Index closed_shells = sector.irrep == 0 ? basis_.alpha().size() : 0;
  return (pairs + sector.flip * closed_shells) / 2;
}

std::vector<Range> Partition::panel_strings(Spin spin, const Place& place, int panel) const {
  std::vector<Range> ranges(irreps());
  for (int irrep = 0; irrep < irreps(); ++irrep) {
    ranges[irrep] = spin == Spin::alpha ? alpha().panel(irrep, place.alpha, place.task, panel)
                                        : beta().panel(irrep, place.beta, 0, panel);
  }
  return ranges;
}

Panel Partition::panel(Side side, const Sector& sector, const Place& place, int number) const {
  const bool is_source = side == Side::source;
  const std::vector<Range> own = panel_strings(is_source ? Spin::alpha : Spin::beta, place, number);
  Panel panel;
  for (int irrep = 0; irrep < irreps(); ++irrep) {
    const int beta_irrep = irrep ^ sector.irrep;
    panel.blocks[irrep] = is_source ? Block{panel.size, own[irrep], beta().all(beta_irrep)}
                                    : Block{panel.size, alpha().all(irrep), own[beta_irrep]};
    panel.size += panel.blocks[irrep].size();
  }
  return panel;
}

Range Partition::stored_tiles(const Sector& sector, const Place& place, int alpha_tile) const {
  const StringAxis::Tile& row = alpha().tiles()[alpha_tile];
  if (row.owner != place.alpha) return {};
  const Range owned = beta().owned(row.irrep ^ sector.irrep, place.beta).tiles();
  if (sector.flip == 0) return owned;
  const auto first = beta().tiles().begin();
  const auto above_diagonal = std::partition_point(
      first + owned.begin, first + owned.end, [&](const StringAxis::Tile& tile) { return tile.order <= row.order; });
  return {owned.begin, static_cast<int>(above_diagonal - first)};
}

Index Partition::stored_size(const Sector& sector, const Place& place) const {
  Index tiles = 0;
  for (int tile = 0; tile < std::ssize(alpha().tiles()); ++tile) tiles += stored_tiles(sector, place, tile).size();
  return tiles * tile_size;
}

int Partition::twin_tile(Spin spin, int tile) const {
  const StringAxis& other = spin == Spin::alpha ? beta() : alpha();
  return other.position_of()[axis(spin).string_at()[Index{tile} * tile_width]] / tile_width;
}

}  // namespace sbd
