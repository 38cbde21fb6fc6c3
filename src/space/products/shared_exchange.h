#pragma once

#include <vector>

#include "device/team.h"
#include "space/products/tile_layout.h"

namespace sbd {

/// What a vector holds before a panel is added to it: a * b element by element, or zero if `a` is null.
struct Initial {
  const double* a;
  const double* b;
};

/// A PanelExchange without messages, for CPU ranks whose panels all lie in the team's shared memory.
///
/// Each owner writes its tiles into the panels that need them, and reads them out of the panels that hold them. The
/// ranks of a row of the grid have one source panel between them. So a gather moves each amplitude once, and not three
/// times for each of those ranks.
class SharedExchange {
 public:
  /// The slots that a team's shared memory must have.
  static int slots(const Grid& grid);

  SharedExchange(const Team& team, const TileLayout& layout, Side side, int panel_number);

  /// Where this rank's panel is.
  [[nodiscard]] std::byte* own_panel() const { return own_panel_; }

  /// Both are collective, and do the whole of a gather or of its adjoint.
  template <class T>
  void fill_panels(const double* vector) const;
  template <class T>
  void drain_panels(const Initial* initial, double* vector) const;

 private:
  /// Panels over the same tiles: a row's source, or the targets of a column.
  struct Stack {
    Panel shape;
    std::vector<std::byte*> panels;
  };

  const SharedMemory& memory_;
  const TileLayout& layout_;
  std::vector<Stack> stacks_;
  std::byte* own_panel_ = nullptr;
};

}  // namespace sbd
