#pragma once

#include <memory>
#include <numbers>
#include <vector>

#include "space/layout.h"
#include "space/products/partition.h"

namespace sbd {

/// A pair of tiles, or of positions, on the two axes.
struct AlphaBeta {
  int alpha;
  int beta;
};

/// The stored tiles beside one alpha tile. They are consecutive in the vector.
struct Strip {
  Range beta_tiles;
  int first = 0;

  /// The tile's number in the vector, or -1.
  [[nodiscard]] SBD_HOST_DEVICE int find(int beta_tile) const {
    return beta_tiles.contains(beta_tile) ? first + beta_tile - beta_tiles.begin : -1;
  }
};

inline constexpr double sqrt_half = std::numbers::sqrt2 / 2;

/// A TileLayout as kernels see it.
struct TileView {
  AxisView alpha;
  AxisView beta;
  const AlphaBeta* tiles;
  const Strip* strips;
  int flip;

  [[nodiscard]] SBD_HOST_DEVICE AlphaBeta positions(Index tile, int element) const {
    return {tiles[tile].alpha * tile_width + element / tile_width,
            tiles[tile].beta * tile_width + element % tile_width};
  }

  /// Under spin flip, the part of a diagonal tile above its diagonal is padding, and in an odd sector the diagonal too.
  [[nodiscard]] SBD_HOST_DEVICE bool is_padding(AlphaBeta at) const {
    if (alpha.is_padding(at.alpha) || beta.is_padding(at.beta)) return true;
    return flip != 0 && alpha.order(at.alpha) < beta.order(at.beta) + (flip < 0 ? 1 : 0);
  }

  /// A determinant's amplitude is weight * vector[element]. The weight is 0 if it is not stored here.
  struct Location {
    Index element = 0;
    double weight = 0;
  };

  [[nodiscard]] SBD_HOST_DEVICE Location locate(Determinant determinant) const {
    AlphaBeta at{alpha.position_of[determinant.alpha], beta.position_of[determinant.beta]};
    double weight = flip == 0 ? 1 : determinant.alpha != determinant.beta ? sqrt_half : flip > 0 ? 1 : 0;
    if (flip != 0 && alpha.order(at.alpha) < beta.order(at.beta)) {
      at = {alpha.position_of[determinant.beta], beta.position_of[determinant.alpha]};
      weight *= flip;
    }
    const Index tile = strips[at.alpha / tile_width].find(at.beta / tile_width);
    if (tile < 0) return {};
    return {tile * tile_size + Index{at.alpha % tile_width} * tile_width + at.beta % tile_width, weight};
  }
};

/// A sector of a product basis as a list of dense tiles, each row-major.
class TileLayout final : public Layout {
 public:
  TileLayout(Device& device, std::shared_ptr<const LocalPartition> partition, const Sector& sector);

  [[nodiscard]] const LocalPartition& partition() const { return *partition_; }
  [[nodiscard]] const Sector& sector() const { return sector_; }
  [[nodiscard]] Index tile_count() const { return static_cast<Index>(tiles_.size()); }
  [[nodiscard]] int find(AlphaBeta tile) const { return strips_[tile.alpha].find(tile.beta); }
  [[nodiscard]] TileView view() const {
    return {partition_->view(Spin::alpha), partition_->view(Spin::beta), device_tiles_.data(), device_strips_.data(),
            sector_.flip};
  }

  [[nodiscard]] Index size() const override { return tile_count() * tile_size; }
  [[nodiscard]] std::vector<std::optional<Determinant>> determinants(Device& device,
                                                                     std::span<const Index> elements) const override;
  void add(Device& device, const Determinant* determinants, const double* amplitudes, Index count,
           double* vector) const override;
  void read(Device& device, const double* vector, Index first, Index count, double* amplitudes) const override;
  void randomize(Device& device, std::uint32_t seed, double* vector) const override;
  [[nodiscard]] StringWeights string_weights(Device& device, const double* vector) const override;

 private:
  std::shared_ptr<const LocalPartition> partition_;
  Sector sector_;
  std::vector<AlphaBeta> tiles_;
  std::vector<Strip> strips_;
  Buffer<AlphaBeta> device_tiles_;
  Buffer<Strip> device_strips_;
};

}  // namespace sbd
