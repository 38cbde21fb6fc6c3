#include "methods/pt2/outside_block.h"

#include <omp.h>

#include <algorithm>

#include "device/kernels.h"

namespace sbd {
namespace {

struct Layer {
  static constexpr int own_field = -1;  ///< In place of a pair.
  Index start;
  int stride;
  int irrep;  ///< Of the rows' sources.
  int tile;
  Arrival arrivals[tile_width];  ///< A source of -1 is padding.
};

/// The integrals between an orbital pair of the rows' spin and one of the columns'.
struct CrossIntegrals {
  IntegralsView integrals;
  bool rows_are_alpha;

  SBD_HOST_DEVICE double operator()(int of_rows, int of_columns) const {
    return rows_are_alpha ? integrals.opposite_spin(of_rows, of_columns) : integrals.opposite_spin(of_columns, of_rows);
  }
  [[nodiscard]] SBD_HOST_DEVICE double field(int of_rows, const StringView& column) const {
    return integrals.field(rows_are_alpha ? Spin::alpha : Spin::beta, of_rows, column);
  }
};

struct FillPanel {
  static constexpr int rows_per_item = 32;
  TileSums block;
  CrossIntegrals integrals;
  BlocksView amplitudes;
  int state_irrep;
  const Index* pair_starts;
  const int* pairs;
  const Layer* layers;
  Index items_per_layer;
  double* panels;

  SBD_HOST_DEVICE void operator()(Index item, int lane) const {
    const Layer& layer = layers[item / items_per_layer];
    const auto [source, signed_pair] = layer.arrivals[lane];
    const int sources = block.sources[layer.irrep];
    const Index* own_pairs = pair_starts + (layer.irrep ^ block.row_irrep);
    const Index first = item % items_per_layer * rows_per_item;
    const Index end = std::min(first + rows_per_item, sources + own_pairs[1] - own_pairs[0]);
    double* column = panels + layer.start + lane;
    const double sign = signed_pair != Layer::own_field && (signed_pair & 1) != 0 ? -1 : 1;
    for (Index row = first; row < end; ++row) {
      double value = 0;
      if (source >= 0 && row < sources) {
        value = sign * (block.rows_are_alpha ? amplitudes.at(layer.irrep, row, source)
                                             : amplitudes.at(layer.irrep ^ state_irrep, source, row));
      } else if (source >= 0) {
        const int pair = pairs[own_pairs[0] + row - sources];
        value = signed_pair == Layer::own_field
                    ? integrals.field(pair, block.column_strings[block.tiles[layer.tile].targets[lane]])
                    : integrals(pair, pairs[own_pairs[0] + (signed_pair >> 1)]);
      }
      column[row * layer.stride] = value;
    }
  }
};

struct FillFields {
  TileSums block;
  CrossIntegrals integrals;
  double* panels;

  SBD_HOST_DEVICE void operator()(Index item, int lane) const {
    const ColumnTile& tile = block.tiles[item / (block.orbitals + 1)];
    const auto p = static_cast<int>(item % (block.orbitals + 1));
    const StringView column = block.column_strings[tile.targets[tile.targets[lane] < 0 ? 0 : lane]];
    const SameSpinIntegrals& own = integrals.integrals.of(block.rows_are_alpha ? Spin::beta : Spin::alpha);
    panels[tile.fields + Index{p} * tile_width + lane] =
        p < block.orbitals ? integrals.field(pair_index(p, p), column) : own.diagonal(column);
  }
};

struct SumOnGpu {
  static constexpr int lanes = 2;  ///< Per thread.
  TileSums sums;
  SBD_HOST_DEVICE void operator()(Index item, int thread) const { sums.run<lanes>(item, thread * lanes); }
};

/// Tiles whose panels are in memory together.
struct Batch {
  Index first_column = 0;
  std::vector<ColumnTile> tiles;
  Index size = 0;
  double work = 0;
};

class BlockRunner {
 public:
  BlockRunner(const OutsideBlock& block, const RowsView& rows, std::span<const int> columns)
      : block_(block),
        rows_(rows),
        columns_(columns),
        irreps_(block.amplitudes.group().irreps),
        is_inside_(columns.front() < block.column_reach.strings().size()) {}

  /// They are the same on every rank.
  [[nodiscard]] std::vector<Batch> batches(Index bytes, double most_work) const {
    std::vector<Batch> batches(1);
    const Index most_size = std::min(bytes, tuning::pt2_panel_bytes(block_.place.on_gpu())) / Index{sizeof(double)};
    for (Index first = 0; first < std::ssize(columns_); first += tile_width) {
      Index size = 0;
      ColumnTile tile = make_tile(first, size);
      block_.place.bytes_beside(static_cast<double>(block_.place.bytes - bytes + size * Index{sizeof(double)}),
                                "PT2 of this product");
      const Batch& last = batches.back();
      if (!last.tiles.empty() && (last.size + size > most_size || last.work > most_work))
        batches.push_back({first, {}});
      Batch& batch = batches.back();
      for (Index& start : tile.panels) start += batch.size;
      tile.fields += batch.size;
      batch.size += size;
      batch.work += tile_width * block_.work(columns_[first]);
      batch.tiles.push_back(tile);
    }
    return batches;
  }

  /// Queues the work of a batch.
  void run(const Batch& batch, TileSums kernel, FillPanel fill) const {
    Device& device = block_.place.device();
    const std::vector<Layer> host_layers = layers_of(batch);
    const Buffer<Layer> layers = mirror(device, host_layers);
    const Buffer<ColumnTile> tiles = mirror(device, batch.tiles);
    kernel.tiles = tiles.data();
    kernel.column_sums += 2 * batch.first_column;
    {
      const Phase phase("fill panels");
      fill.block = kernel;
      fill.layers = layers.data();
      for_each<tile_width>(device, layers.size() * fill.items_per_layer, fill);
      for_each<tile_width>(device, tiles.size() * (kernel.orbitals + 1),
                           FillFields{kernel, fill.integrals, fill.panels});
    }
    const Phase phase("sum tiles");
    const Index runs = ceil_div(rows_.count, TileSums::run_length);
    if (device.gpu() == nullptr) {
      kernel.items_per_tile = std::min(runs, ceil_div(Index{8} * omp_get_max_threads(), tiles.size()));
      return sum_tiles_on_cpu(kernel, tiles.size());
    }
    kernel.items_per_tile =
        std::min(runs, std::max(runs / tuning::pt2_runs_per_item, tuning::pt2_items / tiles.size()));
    for_each<tile_width / SumOnGpu::lanes>(device, tiles.size() * kernel.items_per_tile, SumOnGpu{kernel});
  }

  [[nodiscard]] Index panel_rows(int irrep) const {
    return block_.row_reach.sources().count(irrep) + block_.pairs.count(irrep ^ block_.row_irrep);
  }

 private:
  [[nodiscard]] int own_layers(int irrep) const { return is_inside_ && irrep == block_.row_irrep ? 1 : 0; }
  [[nodiscard]] std::span<const Arrival> arrivals(int column, int irrep) const {
    return block_.column_reach.arrivals(column, irrep ^ block_.amplitudes.irrep());
  }

  [[nodiscard]] ColumnTile make_tile(Index first, Index& size) const {
    ColumnTile tile{};
    const auto own = columns_.subspan(first, std::min<Index>(tile_width, std::ssize(columns_) - first));
    std::fill(std::copy(own.begin(), own.end(), tile.targets), std::end(tile.targets), -1);
    for (int irrep = 0; irrep < irreps_; ++irrep) {
      for (const int column : own) {
        tile.layers[irrep] =
            std::max(tile.layers[irrep], own_layers(irrep) + static_cast<int>(arrivals(column, irrep).size()));
      }
      tile.panels[irrep] = size;
      size += panel_rows(irrep) * tile.layers[irrep] * tile_width;
    }
    tile.fields = size;
    size += Index{block_.place.orbitals() + 1} * tile_width;
    const Index until_last = own.back() + 1 - block_.row_reach.outside(block_.row_irrep).begin;
    tile.rows = block_.is_triangle ? std::clamp<Index>(until_last, 0, rows_.count) : rows_.count;
    return tile;
  }

  [[nodiscard]] std::vector<Layer> layers_of(const Batch& batch) const {
    std::vector<Layer> layers;
    const Reach& reach = block_.column_reach;
    for (int number = 0; const ColumnTile& tile : batch.tiles) {
      for (int irrep = 0; irrep < irreps_; ++irrep) {
        for (int k = 0; k < tile.layers[irrep]; ++k) {
          Layer& layer = layers.emplace_back(
              Layer{tile.panels[irrep] + Index{k} * tile_width, tile.layers[irrep] * tile_width, irrep, number, {}});
          std::transform(tile.targets, std::end(tile.targets), layer.arrivals, [&](int column) {
            const int arrival = k - own_layers(irrep);
            if (column < 0 || arrival >= std::ssize(arrivals(column, irrep))) return Arrival{-1, 0};
            return arrival < 0 ? Arrival{reach.sources().places[reach.position(column)], Layer::own_field}
                               : arrivals(column, irrep)[arrival];
          });
        }
      }
      ++number;
    }
    return layers;
  }

  const OutsideBlock& block_;
  const RowsView& rows_;
  std::span<const int> columns_;
  int irreps_;
  bool is_inside_;
};

}  // namespace

double OutsideBlock::work(int column) const {
  return work_per_column + work_per_layer * static_cast<double>(column_reach.arrivals_at({column, column + 1}));
}

void OutsideBlock::add_columns(const RowsView& rows, std::span<const int> columns, bool shares_columns, Index bytes,
                               std::span<Sums> sums, double* row_sums) const {
  if (columns.empty()) return;
  Device& device = place.device();
  const BlockRunner runner(*this, rows, columns);
  const int sharers = shares_columns ? place.ranks().size() : 1;
  double most_work = tuning::pt2_work_between_checks(place.on_gpu());
  if (sharers > 1) {
    double all_work = 0;
    for (const int column : columns) all_work += work(column);
    most_work = std::min(most_work, all_work / (4 * sharers));
  }
  const std::vector<Batch> batches = runner.batches(bytes, most_work);

  Index largest = 0;
  for (const Batch& batch : batches) largest = std::max(largest, batch.size);

  Buffer<double> panels;
  Buffer<Sums> totals;
  Buffer<Word> strings;
  const Buffer<Index> pair_starts = mirror(device, pairs.members.starts);
  const Buffer<int> pair_members = mirror(device, pairs.members.values);
  place.ranks().run_together([&] {
    panels = {device, largest};
    totals = zeros<Sums>(device, round_up(std::ssize(columns), tile_width));
    strings = mirror(device, column_reach.words());
  });
  const bool rows_are_alpha = row_spin == Spin::alpha;
  const int irreps = amplitudes.group().irreps;
  TileSums kernel{rows,
                  row_irrep,
                  irreps,
                  place.orbitals(),
                  {},
                  rows_are_alpha,
                  is_triangle,
                  nullptr,
                  0,
                  {strings.data(), words_for(place.orbitals())},
                  panels.data(),
                  terms,
                  &totals.data()->first,
                  row_sums};
  FillPanel fill{{},
                 {place.integrals.view(), rows_are_alpha},
                 amplitudes.view(),
                 amplitudes.irrep(),
                 pair_starts.data(),
                 pair_members.data(),
                 nullptr,
                 0,
                 panels.data()};
  for (int irrep = 0; irrep < irreps; ++irrep) {
    kernel.sources[irrep] = row_reach.sources().count(irrep);
    fill.items_per_layer = std::max(fill.items_per_layer, ceil_div(runner.panel_rows(irrep), FillPanel::rows_per_item));
  }

  for (Index first = 0; first < std::ssize(batches); first += sharers) {
    place.check_for_stop();
    const Index own = first + place.ranks().rank() % sharers;
    place.ranks().run_together([&] {
      if (own < std::ssize(batches) && rows.count > 0) runner.run(batches[own], kernel, fill);
    });
  }
  const std::vector<Sums> found = download(device, totals);
  for (std::size_t k = 0; k < sums.size(); ++k) sums[k] += found[k];
}

}  // namespace sbd
