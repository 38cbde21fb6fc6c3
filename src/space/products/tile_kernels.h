// The kernels of PanelExchange, which move tiles between a vector, a panel and a message.
#pragma once

#include <array>
#include <type_traits>

#include "device/kernels.h"
#include "space/products/panel_exchange.h"

namespace sbd::tile_kernels {

inline constexpr int threads_per_tile = 64;

/// By how far a tile's order among the alpha tiles is above that among the beta ones.
SBD_HOST_DEVICE inline Orientation orientation_of(int below) {
  return below > 0 ? Orientation::direct : below < 0 ? Orientation::mirrored : Orientation::diagonal;
}

/// Element (row, column) of a tile of C = B x, where B holds the basis functions of the stored elements.
template <class Vector>
SBD_HOST_DEVICE double expanded(const Vector& tile, Orientation orientation, int flip, int row, int column) {
  const bool diagonal = orientation == Orientation::diagonal;
  const bool mirrored = orientation == Orientation::mirrored || (diagonal && row < column);
  const double weight = flip == 0 || (diagonal && row == column) ? 1 : mirrored ? flip * sqrt_half : sqrt_half;
  return weight * tile[mirrored ? column * tile_width + row : row * tile_width + column];
}

/// Element (row, column) of a stored tile of B^T S; under spin flip, of B^T (S + flip S^T) = 2 B^T S.
template <class T>
SBD_HOST_DEVICE double folded(const T* in, const TileMove& move, Orientation orientation, int flip, int row,
                              int column) {
  const bool diagonal = orientation == Orientation::diagonal;
  double value = 0;
  if (orientation != Orientation::mirrored) value += in[move.offset + Index{row} * move.stride + column];
  if (orientation != Orientation::direct) value += flip * in[move.offset + Index{column} * move.stride + row];
  return diagonal && row < column ? 0 : (flip == 0 || (diagonal && row == column) ? 1 : 2 * sqrt_half) * value;
}

/// Calls visit(orientation) from a branch of its own for each value, so that the loops in it are free of branches.
template <class Visitor>
SBD_HOST_DEVICE void with_orientation(Orientation orientation, Visitor visit) {
  if (orientation == Orientation::direct) return visit(std::integral_constant<Orientation, Orientation::direct>{});
  if (orientation == Orientation::mirrored) return visit(std::integral_constant<Orientation, Orientation::mirrored>{});
  visit(std::integral_constant<Orientation, Orientation::diagonal>{});
}

/// Sets out[row * stride + column] = value(row, column) over this lane's share of a tile. All its loads come before its
/// stores, so that they overlap.
template <class T, int Count, class Value>
SBD_HOST_DEVICE void write_tile(T* out, Index stride, Lanes<Count> lanes, Value value) {
  constexpr int columns = Count < tile_width ? tile_width / Count : 1;
  constexpr int rows = tile_size / Count / columns;
  const auto row_at = [&](int i) { return lanes.index / tile_width + i * (tile_width / rows); };
  const int first_column = lanes.index % tile_width;
  T values[rows][columns];
  for (int i = 0; i < rows; ++i) {
    for (int j = 0; j < columns; ++j) values[i][j] = static_cast<T>(value(row_at(i), first_column + j));
  }
  for (int i = 0; i < rows; ++i) {
    for (int j = 0; j < columns; ++j) out[row_at(i) * stride + first_column + j] = values[i][j];
  }
}

/// A Vector is a pointer to doubles, or an AnyVector.
template <class Vector, class T, int Count>
SBD_HOST_DEVICE void expand_tile(const Vector& vector, TileMove move, int flip, Lanes<Count> lanes, T* out) {
  const Vector tile = vector + Index{move.tile} * tile_size;
  with_orientation(move.orientation, [&](auto orientation) {
    write_tile(out + move.offset, move.stride, lanes,
               [&](int row, int column) { return expanded(tile, orientation, flip, row, column); });
  });
}

template <class T, int Count>
SBD_HOST_DEVICE void fold_tile(const T* in, TileMove move, int flip, Lanes<Count> lanes, double* vector) {
  double* tile = vector + Index{move.tile} * tile_size;
  with_orientation(move.orientation, [&](auto orientation) {
    write_tile(tile, tile_width, lanes, [&](int row, int column) {
      return tile[row * tile_width + column] + folded(in, move, orientation, flip, row, column);
    });
  });
}

template <class T, int Count>
SBD_HOST_DEVICE void fold_tile(const T* in, TileMove move, int flip, Lanes<Count> lanes, const AnyVector& vector) {
  const AnyVector tile = vector + Index{move.tile} * tile_size;
  for (int k = lanes.index; k < tile_size; k += Count) {
    tile.set(k, tile[k] + folded(in, move, move.orientation, flip, k / tile_width, k % tile_width));
  }
}

/// The tile that holds the same strings on the axes of the other spins.
SBD_HOST_DEVICE inline AlphaBeta twin_of(const TileView& layout, AlphaBeta at) {
  if (layout.alpha.tiles == layout.beta.tiles) return {at.beta, at.alpha};
  return {layout.alpha.position_of[layout.beta.string_at[at.beta]],
          layout.beta.position_of[layout.alpha.string_at[at.alpha]]};
}

/// Where one of this rank's tiles appears in a panel: as it is, and as its mirror image. One that the panel lacks has a
/// negative offset. That takes no table, so a rank alone plans nothing.
SBD_HOST_DEVICE inline std::array<TileMove, 2> images_in(const Panel& panel, const TileView& layout, Index tile) {
  const auto find = [&](int irrep, AlphaBeta at, Orientation orientation) {
    const Block& block = panel.blocks[irrep];
    const bool inside = block.rows.contains(at.alpha) && block.columns.contains(at.beta);
    return TileMove{inside ? block.at(at.alpha, at.beta) : -1, static_cast<int>(tile), block.columns.size(),
                    orientation};
  };
  const AlphaBeta at = layout.positions(tile, 0);
  const StringAxis::Tile row = layout.alpha.tiles[at.alpha / tile_width];
  const StringAxis::Tile column = layout.beta.tiles[at.beta / tile_width];
  const bool diagonal = layout.flip != 0 && row.order == column.order;
  const TileMove direct = find(row.irrep, at, diagonal ? Orientation::diagonal : Orientation::direct);
  if (layout.flip == 0 || diagonal) return {direct, TileMove{-1, 0, 0, Orientation::mirrored}};
  return {direct, find(column.irrep, twin_of(layout, at), Orientation::mirrored)};
}

/// Goes through the tiles of the vector, and reads each once for both its images.
template <class T>
struct ExpandOwn {
  TileView layout;
  Panel shape;
  const double* vector;
  T* panel;

  template <int Count>
  SBD_HOST_DEVICE void operator()(Index tile, Lanes<Count> lanes) const {
    const auto [direct, mirrored] = images_in(shape, layout, tile);
    if (direct.offset >= 0) expand_tile(vector, direct, layout.flip, lanes, panel);
    if (mirrored.offset >= 0) expand_tile(vector, mirrored, layout.flip, lanes, panel);
  }
};

/// Goes through the tiles of a block instead, for a panel that has few of the vector's.
template <class Vector, class T>
struct FillBlock {
  TileView layout;
  Block block;
  Vector vector;
  T* panel;

  template <int Count>
  SBD_HOST_DEVICE void operator()(Index number, Lanes<Count> lanes) const {
    const int across = block.columns.tiles().size();
    const AlphaBeta at{block.rows.begin + static_cast<int>(number / across) * tile_width,
                       block.columns.begin + static_cast<int>(number % across) * tile_width};
    const int below = layout.flip == 0 ? 1 : layout.alpha.order(at.alpha) - layout.beta.order(at.beta);
    const AlphaBeta stored = below >= 0 ? at : twin_of(layout, at);
    const int tile = layout.strips[stored.alpha / tile_width].find(stored.beta / tile_width);
    if (tile < 0) return;
    expand_tile(vector, {block.at(at.alpha, at.beta), tile, block.columns.size(), orientation_of(below)}, layout.flip,
                lanes, panel);
  }
};

template <class T>
struct FoldIntoAny {
  TileView layout;
  Panel shape;
  const T* panel;
  AnyVector vector;

  template <int Count>
  SBD_HOST_DEVICE void operator()(Index tile, Lanes<Count> lanes) const {
    const auto [direct, mirrored] = images_in(shape, layout, tile);
    if (direct.offset >= 0) fold_tile(panel, direct, layout.flip, lanes, vector);
    if (mirrored.offset >= 0) fold_tile(panel, mirrored, layout.flip, lanes, vector);
  }
};

template <class T>
struct FoldOwn {
  TileView layout;
  Panel shape;
  const T* panel;
  bool overwrite;
  Initial initial;
  double* vector;

  template <int Count>
  SBD_HOST_DEVICE void operator()(Index tile, Lanes<Count> lanes) const {
    const std::array<TileMove, 2> images = images_in(shape, layout, tile);
    if (!overwrite && images[0].offset < 0 && images[1].offset < 0) return;
    const Index first = tile * tile_size;
    const auto add_to = [&](auto start) {
      const auto write = [&](auto images_at) {
        write_tile(vector + first, tile_width, lanes, [&](int row, int column) {
          return start(first + Index{row} * tile_width + column) + images_at(row, column);
        });
      };
      const auto image = [&](int k, Orientation orientation, int row, int column) {
        return folded(panel, images[k], orientation, layout.flip, row, column);
      };
      // The common cases are free of branches, so that all their loads overlap.
      if (images[0].offset >= 0 && images[1].offset >= 0) {
        write([&](int row, int column) {
          return image(0, Orientation::direct, row, column) + image(1, Orientation::mirrored, row, column);
        });
      } else if (images[0].offset >= 0) {
        with_orientation(images[0].orientation, [&](auto orientation) {
          write([&](int row, int column) { return image(0, orientation, row, column); });
        });
      } else {
        write([&](int row, int column) {
          return images[1].offset < 0 ? 0 : image(1, Orientation::mirrored, row, column);
        });
      }
    };
    if (!overwrite) return add_to([&](Index i) { return vector[i]; });
    if (initial.a == nullptr) return add_to([](Index /*i*/) { return 0.0; });
    add_to([&](Index i) { return initial.a[i] * initial.b[i]; });
  }
};

template <class Vector, class T>
struct ExpandToWire {
  const TileMove* moves;
  int flip;
  Vector vector;
  T* wire;

  template <int Count>
  SBD_HOST_DEVICE void operator()(Index k, Lanes<Count> lanes) const {
    expand_tile(vector, moves[k], flip, lanes, wire);
  }
};

template <class Vector, class T>
struct FoldFromWire {
  const TileMove* moves;
  int flip;
  const T* wire;
  Vector vector;

  template <int Count>
  SBD_HOST_DEVICE void operator()(Index k, Lanes<Count> lanes) const {
    fold_tile(wire, moves[k], flip, lanes, vector);
  }
};

template <class T, bool ToPanel>
struct CopyTile {
  const TileMove* moves;
  const T* from;
  T* to;

  template <int Count>
  SBD_HOST_DEVICE void operator()(Index k, Lanes<Count> lanes) const {
    const TileMove move = moves[k];
    const Index on_wire = Index{move.tile} * tile_size;
    const T* in = from + (ToPanel ? on_wire : move.offset);
    const Index in_stride = ToPanel ? tile_width : move.stride;
    write_tile(to + (ToPanel ? move.offset : on_wire), ToPanel ? move.stride : tile_width, lanes,
               [&](int row, int column) { return in[row * in_stride + column]; });
  }
};

}  // namespace sbd::tile_kernels
