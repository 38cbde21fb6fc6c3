#pragma once

#include <vector>

#include "davidson/operator.h"
#include "space/products/panel_exchange.h"
#include "space/products/terms.h"

namespace sbd {

/// The panels and message buffers of a product. The operators of a subspace take turns with one set.
class PanelBuffers {
 public:
  /// Grows the buffers of one side to serve an exchange in FP64.
  void reserve(Device& device, Side side, const PanelExchange& exchange);

  template <class T>
  [[nodiscard]] T* panel(Side side) const {
    return reinterpret_cast<T*>(of(side).panel.data());
  }
  [[nodiscard]] Wires wires(Side side) const { return {of(side).owner_side.data(), of(side).panel_side.data()}; }

 private:
  struct Set {
    Buffer<std::byte> panel;
    Buffer<std::byte> owner_side;
    Buffer<std::byte> panel_side;
  };
  [[nodiscard]] const Set& of(Side side) const { return sets_[static_cast<std::size_t>(side)]; }

  std::array<Set, 2> sets_;
};

/// The exchanges for all panels of a sector, with buffers that fit them.
struct SectorPanels {
  SectorPanels(const Team& team, const TileLayout& layout, PanelBuffers& buffers);

  [[nodiscard]] PanelStep step(int row_panel, int column_panel) const {
    return {sector, row_panel, column_panel, sources[row_panel].panel(), targets[column_panel].panel()};
  }

  [[nodiscard]] PanelStep column_step(int column_panel) const {
    return {sector, 0, column_panel, targets[column_panel].panel(), targets[column_panel].panel()};
  }

  Sector sector;
  std::vector<PanelExchange> sources;
  std::vector<PanelExchange> targets;
};

/// Writes `count` elements of a diagonal from `first` on. Both are multiples of a tile's size.
using DiagonalWriter = std::function<void(Index first, Index count, double* diagonal)>;

/// y = diagonal x + terms x, on a product basis over any grid of ranks.
class PanelOperator final : public LeanOperator {
 public:
  /// One that does not keep its diagonal takes no task axis and no shared memory.
  PanelOperator(const Team& team, const TileLayout& layout, PanelBuffers& buffers, DiagonalWriter write_diagonal,
                bool keeps_diagonal, const std::vector<Terms*>& terms);

  [[nodiscard]] Index size() const override { return size_; }
  [[nodiscard]] const double* diagonal() const override { return diagonal_.data(); }
  void for_each_diagonal_slab(const std::function<void(Index, Index, const double*)>& visit) override;
  void apply(const double* x, double* y, Accuracy accuracy) override;
  void apply_shifted(AnyVector x, AnyVector y, double shift, Accuracy accuracy) override;
  [[nodiscard]] double multiply_adds() const override { return multiply_adds_; }
  [[nodiscard]] Index sent_bytes(Accuracy accuracy) const override;

 private:
  template <class T>
  void add_terms(AnyVector x, AnyVector y, const Initial* initial);

  const Team& team_;
  const PanelBuffers& buffers_;
  SectorPanels panels_;
  Index size_;
  DiagonalWriter write_diagonal_;
  Buffer<double> diagonal_;
  Buffer<double> slab_;  // Instead.
  std::vector<Terms*> terms_;
  std::vector<Terms*> column_terms_;
  double multiply_adds_ = 0;
};

}  // namespace sbd
