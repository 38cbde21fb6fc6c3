#include "space/products/shared_exchange.h"

#include "core/simd.h"
#include "space/products/tile_kernels.h"

namespace sbd {
namespace {

using namespace tile_kernels;

constexpr Lanes<1> alone{0};

/// Calls visit(tile) for the tiles that this rank owns, while no rank does anything else with the panels.
template <class Visitor>
void for_each_own_tile(const SharedMemory& memory, const TileLayout& layout, Visitor visit) {
  memory.barrier();
#pragma omp parallel for schedule(static) if (layout.tile_count() > 16)
  for (Index tile = 0; tile < layout.tile_count(); ++tile) simd::dispatch([&](auto /*width*/) { visit(tile); });
  memory.barrier();
}

template <class T>
std::array<T, tile_size> sum_of_tiles(const std::vector<std::byte*>& panels, const TileMove& image) {
  std::array<T, tile_size> sum{};
  for (const std::byte* panel : panels) {
    const T* in = reinterpret_cast<const T*>(panel) + image.offset;
    for (Index row = 0; row < tile_width; ++row) {
#pragma omp simd
      for (int column = 0; column < tile_width; ++column) {
        sum[row * tile_width + column] += in[row * image.stride + column];
      }
    }
  }
  return sum;
}

int slot_of(Side side, int rank) { return 2 * rank + (side == Side::source ? 0 : 1); }

}  // namespace

int SharedExchange::slots(const Grid& grid) { return slot_of(Side::source, grid.alpha * grid.beta * grid.tasks); }

SharedExchange::SharedExchange(const Team& team, const TileLayout& layout, Side side, int panel_number)
    : memory_(*team.shared_memory()), layout_(layout) {
  const Grid& grid = team.grid();
  const Place& here = team.place();
  const bool is_source = side == Side::source;
  stacks_.resize(is_source ? grid.alpha : grid.beta);
  for (int alpha = 0; alpha < grid.alpha; ++alpha) {
    for (int beta = 0; beta < (is_source ? 1 : grid.beta); ++beta) {
      const Place there{alpha, beta, here.task};
      Stack& stack = stacks_[is_source ? alpha : beta];
      stack.shape = layout.partition().panel(side, layout.sector(), there, panel_number);
      const int slot = slot_of(side, rank_at(grid, there));
      stack.panels.push_back(team.shared_memory()->slot(slot, stack.shape.size * Index{sizeof(double)}));
      if (alpha == here.alpha && beta == here.beta) memory_.prepare(slot);
    }
  }
  own_panel_ = is_source ? stacks_[here.alpha].panels.front() : stacks_[here.beta].panels[here.alpha];
}

template <class T>
void SharedExchange::fill_panels(const double* vector) const {
  const TileView layout = layout_.view();
  for_each_own_tile(memory_, layout_, [&](Index tile) {
    for (const Stack& stack : stacks_) {
      for (const TileMove& image : images_in(stack.shape, layout, tile)) {
        if (image.offset < 0) continue;
        for (std::byte* panel : stack.panels)
          expand_tile(vector, image, layout.flip, alone, reinterpret_cast<T*>(panel));
      }
    }
  });
}

template <class T>
void SharedExchange::drain_panels(const Initial* initial, double* vector) const {
  const TileView layout = layout_.view();
  for_each_own_tile(memory_, layout_, [&](Index tile) {
    for (Index i = tile * tile_size; initial != nullptr && i < (tile + 1) * tile_size; ++i) {
      vector[i] = initial->a == nullptr ? 0 : initial->a[i] * initial->b[i];
    }
    for (const Stack& stack : stacks_) {
      for (const TileMove& image : images_in(stack.shape, layout, tile)) {
        if (image.offset < 0) continue;
        const std::array<T, tile_size> sum = sum_of_tiles<T>(stack.panels, image);
        fold_tile(sum.data(), {0, image.tile, tile_width, image.orientation}, layout.flip, alone, vector);
      }
    }
  });
}

template void SharedExchange::fill_panels<float>(const double*) const;
template void SharedExchange::fill_panels<double>(const double*) const;
template void SharedExchange::drain_panels<float>(const Initial*, double*) const;
template void SharedExchange::drain_panels<double>(const Initial*, double*) const;

}  // namespace sbd
