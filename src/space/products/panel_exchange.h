#pragma once

#include <optional>
#include <vector>

#include "device/any_vector.h"
#include "device/team.h"
#include "space/products/shared_exchange.h"
#include "space/products/tile_layout.h"

namespace sbd {

/// How a tile of a panel relates to the stored tile: under spin flip it may be its mirror image, or both at once.
enum class Orientation : std::uint8_t { direct, mirrored, diagonal };

/// A tile's place in a panel or message, and the number of its counterpart in a vector or message.
struct TileMove {
  Index offset;
  int tile;
  int stride;
  Orientation orientation;
};

/// The two message buffers of an exchange, as bytes.
struct Wires {
  std::byte* owner_side;  ///< Tiles of this rank's vector, for other ranks' panels.
  std::byte* panel_side;  ///< Tiles of this rank's panel, from other ranks' vectors.
};

/// Moves tiles between a distributed vector and a panel on every rank, in precision T.
///
/// A gather is pack_vector, send_to_panels, fill_panel. Its adjoint, which sums the panels into the vector, is
/// drain_panel, send_to_owners, add_received. They come in three parts so that kernels can run during the transfer.
/// Shared memory takes only FP64 vectors.
class PanelExchange {
 public:
  PanelExchange(const Team& team, const TileLayout& layout, Side side, int panel_number);

  [[nodiscard]] const Panel& panel() const { return panel_; }

  /// Where the panel must be, if the team has shared memory. Otherwise null, and the caller chooses.
  [[nodiscard]] std::byte* shared_panel() const { return shared_ ? shared_->own_panel() : nullptr; }

  [[nodiscard]] Index owner_side_size() const { return outgoing_.size() * tile_size; }
  [[nodiscard]] Index panel_side_size() const { return incoming_.size() * tile_size; }

  template <class T>
  void pack_vector(AnyVector vector, Wires wires) const;
  template <class T>
  void send_to_panels(Wires wires) const;
  template <class T>
  void fill_panel(AnyVector vector, Wires wires, T* panel) const;

  /// Under spin flip, the vector receives S + flip S^T for panels S. With `initial`, an FP64 vector is overwritten
  /// first.
  template <class T>
  void drain_panel(const T* panel, Wires wires, const Initial* initial, AnyVector vector) const;
  template <class T>
  void send_to_owners(Wires wires) const;
  template <class T>
  void add_received(Wires wires, AnyVector vector) const;

 private:
  struct Peer {
    int rank;
    Range outgoing;
    Range incoming;
  };

  template <class T>
  void send(Wires wires, bool to_panels) const;

  const Team& team_;
  const TileLayout& layout_;
  Panel panel_;
  Buffer<TileMove> outgoing_;   ///< Between the vector and the owner-side wire.
  std::vector<Range> batches_;  ///< Of those, such that none touches a stored tile twice.
  Buffer<TileMove> incoming_;   ///< Between the panel-side wire and the panel.
  std::vector<Peer> peers_;
  std::optional<SharedExchange> shared_;  ///< If set, there are no messages.
};

}  // namespace sbd
