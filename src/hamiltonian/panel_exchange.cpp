#include "sbd/hamiltonian/panel_exchange.h"

#include "sbd/core/phase.h"
#include "sbd/linalg/kernels.h"

namespace sbd {
namespace {

/// C = B x, where B holds the basis functions of the stored elements.
template <class T>
struct Expand {
  const TileMove* moves;
  int flip;
  const double* vector;
  T* out;

  SBD_HOST_DEVICE void operator()(Index k, int element) const {
    const TileMove move = moves[k];
    const int row = element / tile_width;
    const int column = element % tile_width;
    const bool diagonal = move.orientation == Orientation::diagonal;
    const bool mirrored = move.orientation == Orientation::mirrored || (diagonal && row < column);
    const double weight = flip == 0 || (diagonal && row == column) ? 1 : mirrored ? flip * sqrt_half : sqrt_half;
    const double value = vector[Index{move.tile} * tile_size + (mirrored ? column * tile_width + row : element)];
    out[move.offset + Index{row} * move.stride + column] = static_cast<T>(weight * value);
  }
};

/// y += B^T S without spin flip; with it, y += B^T (S + flip S^T) = 2 B^T S.
template <class T>
struct Fold {
  const TileMove* moves;
  int flip;
  const T* in;
  double* vector;

  SBD_HOST_DEVICE void operator()(Index k, int element) const {
    const TileMove move = moves[k];
    const int row = element / tile_width;
    const int column = element % tile_width;
    double value = 0;
    if (move.orientation != Orientation::mirrored) value += in[move.offset + Index{row} * move.stride + column];
    if (move.orientation != Orientation::direct) value += flip * in[move.offset + Index{column} * move.stride + row];
    const bool diagonal = move.orientation == Orientation::diagonal;
    if (diagonal && row < column) return;
    const double weight = flip == 0 || (diagonal && row == column) ? 1 : 2 * sqrt_half;
    vector[Index{move.tile} * tile_size + element] += weight * value;
  }
};

template <class T, bool ToPanel>
struct CopyTile {
  const TileMove* moves;
  const T* from;
  T* to;

  SBD_HOST_DEVICE void operator()(Index k, int element) const {
    const Index in_panel = moves[k].offset + Index{element / tile_width} * moves[k].stride + element % tile_width;
    const Index on_wire = Index{moves[k].tile} * tile_size + element;
    to[ToPanel ? in_panel : on_wire] = from[ToPanel ? on_wire : in_panel];
  }
};

/// Calls visit(owner, stored tile, orientation, offset, stride) for the tiles of a panel, row by row. With `only`, it
/// skips rows of which that rank can own nothing.
template <class Visitor>
void for_each_tile(const Partition& partition, int flip, const Panel& panel, const Place* only, Visitor visit) {
  const auto& alpha_tiles = partition.alpha().tiles();
  const auto& beta_tiles = partition.beta().tiles();
  for (const Block& block : panel.blocks) {
    for (int row = block.rows.tiles().begin; row < block.rows.tiles().end; ++row) {
      const int twin_row = flip == 0 ? 0 : partition.twin_tile(Spin::alpha, row);
      if (only != nullptr && alpha_tiles[row].owner != only->alpha &&
          (flip == 0 || beta_tiles[twin_row].owner != only->beta)) {
        continue;
      }
      for (int column = block.columns.tiles().begin; column < block.columns.tiles().end; ++column) {
        const int below = flip == 0 ? 1 : alpha_tiles[row].order - beta_tiles[column].order;
        const AlphaBeta stored =
            below >= 0 ? AlphaBeta{row, column} : AlphaBeta{partition.twin_tile(Spin::beta, column), twin_row};
        visit(AlphaBeta{alpha_tiles[stored.alpha].owner, beta_tiles[stored.beta].owner}, stored,
              below > 0   ? Orientation::direct
              : below < 0 ? Orientation::mirrored
                          : Orientation::diagonal,
              block.at(row * tile_width, column * tile_width), block.columns.size());
      }
    }
  }
}

/// Collects moves, with the mirrored ones of each peer in a batch of their own.
class MoveList {
 public:
  void add(const TileMove& move) { (move.orientation == Orientation::mirrored ? mirrored_ : moves).push_back(move); }
  [[nodiscard]] int size() const { return static_cast<int>(moves.size() + mirrored_.size()); }

  void end_peer() {
    end_batch();
    moves.insert(moves.end(), mirrored_.begin(), mirrored_.end());
    mirrored_.clear();
    end_batch();
  }

  std::vector<TileMove> moves;
  std::vector<Range> batches;

 private:
  void end_batch() {
    const Range batch{batches.empty() ? 0 : batches.back().end, static_cast<int>(moves.size())};
    if (batch.size() > 0) batches.push_back(batch);
  }

  std::vector<TileMove> mirrored_;
};

}  // namespace

PanelExchange::PanelExchange(const Team& team, const TileLayout& layout, Side side, int panel_number)
    : team_(team), flip_(layout.sector().flip) {
  const Partition& partition = layout.partition();
  const Place& here = team.place();
  const Grid& grid = team.grid();
  const auto panel_of = [&](const Place& place) {
    return side == Side::source ? partition.source_panel(layout.sector(), place, panel_number)
                                : partition.target_panel(layout.sector(), place, panel_number);
  };
  const auto is_here = [&](AlphaBeta owner) { return owner.alpha == here.alpha && owner.beta == here.beta; };
  panel_ = panel_of(here);

  MoveList local;
  local.moves.reserve(panel_.size / tile_size);
  std::vector<std::vector<TileMove>> by_owner(Index{grid.alpha} * grid.beta);
  for_each_tile(partition, flip_, panel_, nullptr,
                [&](AlphaBeta owner, AlphaBeta stored, Orientation orientation, Index offset, int stride) {
                  if (is_here(owner)) return local.add({offset, layout.find(stored), stride, orientation});
                  by_owner[owner.alpha * grid.beta + owner.beta].push_back({offset, 0, stride, orientation});
                });
  local.end_peer();

  // Both ends of a message list its tiles in the order of the panel.
  MoveList outgoing;
  std::vector<TileMove> incoming;
  for (int owner_number = 0; owner_number < std::ssize(by_owner); ++owner_number) {
    const Place there{owner_number / grid.beta, owner_number % grid.beta, here.task};
    if (is_here({there.alpha, there.beta})) continue;
    Peer peer{rank_at(grid, there), {outgoing.size(), 0}, {static_cast<int>(incoming.size()), 0}};
    for_each_tile(partition, flip_, panel_of(there), &here,
                  [&](AlphaBeta owner, AlphaBeta stored, Orientation orientation, Index /*offset*/, int /*stride*/) {
                    if (!is_here(owner)) return;
                    outgoing.add({Index{outgoing.size()} * tile_size, layout.find(stored), tile_width, orientation});
                  });
    outgoing.end_peer();
    for (TileMove move : by_owner[owner_number]) {
      move.tile = static_cast<int>(incoming.size());
      incoming.push_back(move);
    }
    peer.outgoing.end = outgoing.size();
    peer.incoming.end = static_cast<int>(incoming.size());
    if (peer.outgoing.size() + peer.incoming.size() > 0) peers_.push_back(peer);
  }

  local_ = {upload(team.device(), local.moves), local.batches};
  outgoing_ = {upload(team.device(), outgoing.moves), outgoing.batches};
  incoming_ = upload(team.device(), incoming);
}

template <class T>
void PanelExchange::pack_vector(const double* vector, Wires wires) const {
  for_each<tile_size>(team_.device(), outgoing_.size(),
                      Expand<T>{outgoing_.moves.data(), flip_, vector, reinterpret_cast<T*>(wires.owner_side)});
}

template <class T>
void PanelExchange::send_to_panels(Wires wires) const {
  send<T>(wires, true);
}

template <class T>
void PanelExchange::fill_panel(const double* vector, Wires wires, T* panel) const {
  const Phase phase("fill panel");
  for_each<tile_size>(team_.device(), local_.size(), Expand<T>{local_.moves.data(), flip_, vector, panel});
  for_each<tile_size>(team_.device(), incoming_.size(),
                      CopyTile<T, true>{incoming_.data(), reinterpret_cast<const T*>(wires.panel_side), panel});
}

template <class T>
void PanelExchange::drain_panel(const T* panel, Wires wires, double* vector) const {
  const Phase phase("drain panel");
  for_each<tile_size>(team_.device(), incoming_.size(),
                      CopyTile<T, false>{incoming_.data(), panel, reinterpret_cast<T*>(wires.panel_side)});
  fold(local_, panel, vector);
}

template <class T>
void PanelExchange::send_to_owners(Wires wires) const {
  send<T>(wires, false);
}

template <class T>
void PanelExchange::add_received(Wires wires, double* vector) const {
  fold(outgoing_, reinterpret_cast<const T*>(wires.owner_side), vector);
}

template <class T>
void PanelExchange::send(Wires wires, bool to_panels) const {
  if (peers_.empty()) return;
  const Phase phase(to_panels ? "gather" : "reduce-scatter");
  const auto part = [](std::byte* wire, Range tiles) {
    constexpr std::size_t tile_bytes = tile_size * sizeof(T);
    return std::span(wire + tiles.begin * tile_bytes, tiles.size() * tile_bytes);
  };
  std::vector<Message> messages;
  for (const Peer& peer : peers_) {
    const std::span owned = part(wires.owner_side, peer.outgoing);
    const std::span borrowed = part(wires.panel_side, peer.incoming);
    messages.push_back(to_panels ? Message{peer.rank, owned, borrowed} : Message{peer.rank, borrowed, owned});
  }
  team_.all().exchange(messages);
}

template <class T>
void PanelExchange::fold(const Moves& moves, const T* from, double* vector) const {
  for (const Range batch : moves.batches) {
    for_each<tile_size>(team_.device(), batch.size(), Fold<T>{moves.moves.data() + batch.begin, flip_, from, vector});
  }
}

#define SBD_INSTANTIATE_EXCHANGE(T)                                                     \
  template void PanelExchange::pack_vector<T>(const double*, Wires) const;              \
  template void PanelExchange::send_to_panels<T>(Wires) const;                          \
  template void PanelExchange::fill_panel(const double*, Wires, std::add_pointer_t<T>) const; \
  template void PanelExchange::drain_panel(const T*, Wires, double*) const;             \
  template void PanelExchange::send_to_owners<T>(Wires) const;                          \
  template void PanelExchange::add_received<T>(Wires, double*) const;
SBD_INSTANTIATE_EXCHANGE(float)
SBD_INSTANTIATE_EXCHANGE(double)

}  // namespace sbd
