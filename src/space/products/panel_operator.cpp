#include "space/products/panel_operator.h"

#include "device/vector_operations.h"
#include "sbd/core/phase.h"

namespace sbd {

void PanelBuffers::reserve(Device& device, Side side, const PanelExchange& exchange) {
  const auto grow = [&](Buffer<std::byte>& buffer, Index elements) {
    const Index bytes = elements * Index{sizeof(double)};
    if (buffer.size() >= bytes) return;
    buffer = {};
    buffer = {device, bytes};
  };
  Set& set = sets_[static_cast<std::size_t>(side)];
  if (std::byte* shared = exchange.shared_panel()) {
    set.panel = Buffer<std::byte>::borrowed(shared, 0);
    return;
  }
  grow(set.panel, exchange.panel().size);
  grow(set.owner_side, exchange.owner_side_size());
  grow(set.panel_side, exchange.panel_side_size());
}

SectorPanels::SectorPanels(const Team& team, const TileLayout& layout, PanelBuffers& buffers)
    : sector(layout.sector()) {
  const Phase phase("exchange plan");
  for (int panel = 0; panel < layout.partition().panels().rows; ++panel) {
    buffers.reserve(team.device(), Side::source, sources.emplace_back(team, layout, Side::source, panel));
  }
  for (int panel = 0; panel < layout.partition().panels().columns; ++panel) {
    buffers.reserve(team.device(), Side::target, targets.emplace_back(team, layout, Side::target, panel));
  }
}

PanelOperator::PanelOperator(const Team& team, const TileLayout& layout, PanelBuffers& buffers,
                             DiagonalWriter write_diagonal, bool keeps_diagonal, const std::vector<Terms*>& terms)
    : team_(team),
      buffers_(buffers),
      panels_(team, layout, buffers),
      size_(layout.size()),
      write_diagonal_(std::move(write_diagonal)),
      diagonal_(team.device(), keeps_diagonal ? size_ : 0),
      slab_(team.device(), keeps_diagonal ? 0 : slab_for(size_)) {
  for (Terms* term : terms) (term->takes_columns() ? column_terms_ : terms_).push_back(term);
  write_diagonal_(0, diagonal_.size(), diagonal_.data());
  for (const Terms* term : column_terms_) {
    for (int column = 0; column < std::ssize(panels_.targets); ++column) {
      buffers.reserve(team.device(), Side::source, panels_.targets[column]);
      multiply_adds_ += term->multiply_adds(panels_.column_step(column));
    }
  }
  for (int row = 0; row < std::ssize(panels_.sources); ++row) {
    for (int column = 0; column < std::ssize(panels_.targets); ++column) {
      for (const Terms* term : terms_) multiply_adds_ += term->multiply_adds(panels_.step(row, column));
    }
  }
}

void PanelOperator::for_each_diagonal_slab(const std::function<void(Index, Index, const double*)>& visit) {
  if (slab_.size() == 0) return visit(0, size_, diagonal());
  for (Index first = 0; first < size_; first += slab_.size()) {
    const Index count = std::min(slab_.size(), size_ - first);
    write_diagonal_(first, count, slab_.data());
    visit(first, count, slab_.data());
  }
}

void PanelOperator::apply(const double* x, double* y, Accuracy accuracy) {
  if (slab_.size() > 0) return apply_shifted(x, y, 0, accuracy);
  const Initial initial{team_.place().task == 0 ? diagonal() : nullptr, x};
  accuracy == Accuracy::fp64 ? add_terms<double>(x, y, &initial) : add_terms<float>(x, y, &initial);
  team_.sum_shares(y, size());
}

void PanelOperator::apply_shifted(AnyVector x, AnyVector y, double shift, Accuracy accuracy) {
  for_each_diagonal_slab([&](Index first, Index count, const double* diagonal) {
    multiply_shifted(team_.device(), count, diagonal, shift, x + first, y + first);
  });
  accuracy == Accuracy::fp64 ? add_terms<double>(x, y, nullptr) : add_terms<float>(x, y, nullptr);
}

// While the kernels of one step run, the next source panel arrives and the last finished target panel leaves.
template <class T>
void PanelOperator::add_terms(AnyVector x, AnyVector y, const Initial* initial) {
  Device& device = team_.device();
  const auto rows = static_cast<int>(panels_.sources.size());
  const auto steps = rows * static_cast<int>(panels_.targets.size());
  const bool distributed = team_.grid().alpha * team_.grid().beta > 1;
  const Wires source_wires = buffers_.wires(Side::source);
  const Wires target_wires = buffers_.wires(Side::target);
  T* source = buffers_.panel<T>(Side::source);
  T* target = buffers_.panel<T>(Side::target);

  const PanelExchange* arriving = &panels_.sources.front();
  const PanelExchange* leaving = nullptr;
  arriving->pack_vector<T>(x, source_wires);
  arriving->send_to_panels<T>(source_wires);
  for (int number = 0; number < steps; ++number) {
    PanelStep step = panels_.step(number % rows, number / rows);
    const bool has_begun = step.row_panel > 0 || !column_terms_.empty();
    if (step.row_panel == 0 && has_begun) {
      zero(device, target, step.target.size);
      panels_.targets[step.column_panel].fill_panel(x, source_wires, source);
      for (Terms* term : column_terms_) term->accumulate(panels_.column_step(step.column_panel), source, target);
    }
    if (arriving != nullptr) arriving->fill_panel(x, source_wires, source);
    arriving = rows > 1 && number + 1 < steps ? &panels_.sources[(number + 1) % rows] : nullptr;
    if (arriving != nullptr) arriving->pack_vector<T>(x, source_wires);
    if (distributed) device.mark();

    step.overwrite = !has_begun && !terms_.empty() && terms_.front()->can_overwrite(step);
    if (!has_begun && !step.overwrite) zero(device, target, step.target.size);
    for (Terms* term : terms_) {
      term->accumulate(step, source, target);
      step.overwrite = false;
    }

    if (distributed) {
      device.run_beside([&] {
        if (arriving != nullptr) arriving->send_to_panels<T>(source_wires);
        if (leaving != nullptr) leaving->send_to_owners<T>(target_wires);
      });
    }
    if (leaving != nullptr) leaving->add_received<T>(target_wires, y);
    leaving = step.row_panel == rows - 1 ? &panels_.targets[step.column_panel] : nullptr;
    if (leaving != nullptr) leaving->drain_panel(target, target_wires, step.column_panel == 0 ? initial : nullptr, y);
  }
  panels_.targets.back().send_to_owners<T>(target_wires);
  panels_.targets.back().add_received<T>(target_wires, y);
}

Index PanelOperator::sent_bytes(Accuracy accuracy) const {
  const Index gathers = panels_.sources.size() > 1 ? std::ssize(panels_.targets) : 1;
  Index elements = 0;
  for (const PanelExchange& source : panels_.sources) elements += gathers * source.owner_side_size();
  for (const PanelExchange& target : panels_.targets) elements += target.panel_side_size();
  return elements * static_cast<Index>(accuracy == Accuracy::fp64 ? sizeof(double) : sizeof(float)) +
         allreduce_traffic(size(), team_.grid().tasks);
}

}  // namespace sbd
