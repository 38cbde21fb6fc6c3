#include "space/products/panel_exchange.h"

#include "sbd/core/phase.h"
#include "space/products/tile_kernels.h"

namespace sbd {
namespace {

using namespace tile_kernels;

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
        visit(AlphaBeta{alpha_tiles[stored.alpha].owner, beta_tiles[stored.beta].owner}, stored, orientation_of(below),
              block.at(row * tile_width, column * tile_width), block.columns.size());
      }
    }
  }
}

/// Calls work(a plain pointer) for an FP64 vector, or else work(vector).
template <class Work>
void with_plainest(AnyVector vector, Work work) {
  vector.is_fp64() ? work(vector.fp64()) : work(vector);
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
    : team_(team), layout_(layout) {
  const int flip = layout.sector().flip;
  const Partition& partition = layout.partition();
  const Place& here = team.place();
  const Grid& grid = team.grid();
  const auto panel_of = [&](const Place& place) { return partition.panel(side, layout.sector(), place, panel_number); };
  const auto is_here = [&](AlphaBeta owner) { return owner.alpha == here.alpha && owner.beta == here.beta; };
  panel_ = panel_of(here);
  if (team.shared_memory() != nullptr) shared_.emplace(team, layout, side, panel_number);
  if (shared_ || grid.alpha * grid.beta == 1) return;

  std::vector<std::vector<TileMove>> by_owner(Index{grid.alpha} * grid.beta);
  for_each_tile(partition, flip, panel_, nullptr,
                [&](AlphaBeta owner, AlphaBeta /*stored*/, Orientation orientation, Index offset, int stride) {
                  if (is_here(owner)) return;
                  by_owner[owner.alpha * grid.beta + owner.beta].push_back({offset, 0, stride, orientation});
                });

  // Both ends of a message list its tiles in the order of the panel.
  MoveList outgoing;
  std::vector<TileMove> incoming;
  for (int owner_number = 0; owner_number < std::ssize(by_owner); ++owner_number) {
    const Place there{owner_number / grid.beta, owner_number % grid.beta, here.task};
    if (is_here({there.alpha, there.beta})) continue;
    Peer peer{rank_at(grid, there), {outgoing.size(), 0}, {static_cast<int>(incoming.size()), 0}};
    for_each_tile(partition, flip, panel_of(there), &here,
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

  outgoing_ = upload(team.device(), outgoing.moves);
  batches_ = outgoing.batches;
  incoming_ = upload(team.device(), incoming);
}

template <class T>
void PanelExchange::pack_vector(AnyVector vector, Wires wires) const {
  with_plainest(vector, [&]<class Vector>(Vector any) {
    for_each_in_lanes<threads_per_tile>(
        team_.device(), outgoing_.size(),
        ExpandToWire<Vector, T>{outgoing_.data(), layout_.sector().flip, any, reinterpret_cast<T*>(wires.owner_side)});
  });
}

template <class T>
void PanelExchange::send_to_panels(Wires wires) const {
  send<T>(wires, true);
}

template <class T>
void PanelExchange::fill_panel(AnyVector vector, Wires wires, T* panel) const {
  const Phase phase("fill panel");
  if (shared_) return shared_->fill_panels<T>(vector.fp64());
  if (vector.is_fp64() && panel_.size >= layout_.size()) {
    for_each_in_lanes<threads_per_tile>(team_.device(), layout_.tile_count(),
                                        ExpandOwn<T>{layout_.view(), panel_, vector.fp64(), panel});
  } else {
    with_plainest(vector, [&]<class Vector>(Vector any) {
      for (const Block& block : panel_.blocks) {
        for_each_in_lanes<threads_per_tile>(team_.device(), block.size() / tile_size,
                                            FillBlock<Vector, T>{layout_.view(), block, any, panel});
      }
    });
  }
  for_each_in_lanes<threads_per_tile>(
      team_.device(), incoming_.size(),
      CopyTile<T, true>{incoming_.data(), reinterpret_cast<const T*>(wires.panel_side), panel});
}

template <class T>
void PanelExchange::drain_panel(const T* panel, Wires wires, const Initial* initial, AnyVector vector) const {
  const Phase phase("drain panel");
  if (shared_) return shared_->drain_panels<T>(initial, vector.fp64());
  for_each_in_lanes<threads_per_tile>(
      team_.device(), incoming_.size(),
      CopyTile<T, false>{incoming_.data(), panel, reinterpret_cast<T*>(wires.panel_side)});
  if (!vector.is_fp64()) {
    return for_each_in_lanes<threads_per_tile>(team_.device(), layout_.tile_count(),
                                               FoldIntoAny<T>{layout_.view(), panel_, panel, vector});
  }
  for_each_in_lanes<threads_per_tile>(team_.device(), layout_.tile_count(),
                                      FoldOwn<T>{layout_.view(), panel_, panel, initial != nullptr,
                                                 initial != nullptr ? *initial : Initial{}, vector.fp64()});
}

template <class T>
void PanelExchange::send_to_owners(Wires wires) const {
  send<T>(wires, false);
}

template <class T>
void PanelExchange::add_received(Wires wires, AnyVector vector) const {
  with_plainest(vector, [&]<class Vector>(Vector any) {
    for (const Range batch : batches_) {
      for_each_in_lanes<threads_per_tile>(team_.device(), batch.size(),
                                          FoldFromWire<Vector, T>{outgoing_.data() + batch.begin, layout_.sector().flip,
                                                                  reinterpret_cast<const T*>(wires.owner_side), any});
    }
  });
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

#define SBD_INSTANTIATE_EXCHANGE(T)                                                           \
  template void PanelExchange::pack_vector<T>(AnyVector, Wires) const;                        \
  template void PanelExchange::send_to_panels<T>(Wires) const;                                \
  template void PanelExchange::fill_panel(AnyVector, Wires, std::add_pointer_t<T>) const;     \
  template void PanelExchange::drain_panel(const T*, Wires, const Initial*, AnyVector) const; \
  template void PanelExchange::send_to_owners<T>(Wires) const;                                \
  template void PanelExchange::add_received<T>(Wires, AnyVector) const;
SBD_INSTANTIATE_EXCHANGE(float)
SBD_INSTANTIATE_EXCHANGE(double)

}  // namespace sbd
