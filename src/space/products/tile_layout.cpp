#include "space/products/tile_layout.h"

#include "device/kernels.h"

namespace sbd {
namespace {

AxisView host_view(const StringAxis& axis) {
  return {axis.tiles().data(), axis.string_at().data(), axis.position_of().data(), axis.strings()};
}

struct AddAmplitude {
  TileView layout;
  const Determinant* determinants;
  const double* amplitudes;
  double* vector;

  SBD_HOST_DEVICE void operator()(Index k) const {
    if (determinants[k].alpha < 0 || determinants[k].beta < 0 || amplitudes[k] == 0) return;
    const TileView::Location location = layout.locate(determinants[k]);
    if (location.weight != 0) atomic_add(vector + location.element, location.weight * amplitudes[k]);
  }
};

struct ReadAmplitude {
  TileView layout;
  const double* vector;
  Index first;
  Index beta_strings;
  double* amplitudes;

  SBD_HOST_DEVICE void operator()(Index k) const {
    const TileView::Location location =
        layout.locate({static_cast<int>((first + k) / beta_strings), static_cast<int>((first + k) % beta_strings)});
    amplitudes[k] = location.weight == 0 ? 0 : location.weight * vector[location.element];
  }
};

struct Randomize {
  TileView layout;
  std::uint32_t seed;
  double* vector;

  SBD_HOST_DEVICE void operator()(Index tile, int element) const {
    const AlphaBeta at = layout.positions(tile, element);
    const Determinant determinant{layout.alpha.string_at[at.alpha], layout.beta.string_at[at.beta]};
    vector[tile * tile_size + element] = layout.is_padding(at) ? 0 : random_amplitude(determinant, seed);
  }
};

/// Measures one line of a tile: a row for its alpha string, or a column for its beta string. Under spin flip an element
/// stands for |a b> and |b a>, so both kinds of line count towards the one list, with half the weight each.
struct WeighLine {
  TileView layout;
  const double* vector;
  std::array<double*, 2> sums;
  std::array<double*, 2> peaks;

  SBD_HOST_DEVICE void operator()(Index tile, int line) const {
    const bool is_row = line < tile_width;
    const int first = is_row ? line * tile_width : line - tile_width;
    const AlphaBeta at = layout.positions(tile, first);
    const int string = is_row ? layout.alpha.string_at[at.alpha] : layout.beta.string_at[at.beta];
    if (string < 0) return;
    const double share = layout.flip == 0 ? 1 : 0.5;
    const bool on_diagonal = layout.alpha.order(at.alpha) / tile_width == layout.beta.order(at.beta) / tile_width;
    double sum = 0;
    double peak = 0;
    for (int k = 0; k < tile_width; ++k) {
      const double amplitude = vector[tile * tile_size + first + (is_row ? k : k * tile_width)];
      const double weight = (on_diagonal && k == line % tile_width ? 1 : share) * amplitude * amplitude;
      sum += share * amplitude * amplitude;
      peak = weight > peak ? weight : peak;
    }
    atomic_add(sums[is_row ? 0 : 1] + string, sum);
    atomic_max(peaks[is_row ? 0 : 1] + string, peak);
  }
};

}  // namespace

TileLayout::TileLayout(Device& device, std::shared_ptr<const LocalPartition> partition, const Sector& sector)
    : partition_(std::move(partition)), sector_(sector) {
  tiles_.reserve(partition_->stored_size(sector, partition_->place()) / tile_size);
  for (int alpha = 0; alpha < std::ssize(partition_->alpha().tiles()); ++alpha) {
    const Range stored = partition_->stored_tiles(sector, partition_->place(), alpha);
    strips_.push_back({stored, static_cast<int>(tiles_.size())});
    for (int beta = stored.begin; beta < stored.end; ++beta) tiles_.push_back({alpha, beta});
  }
  device_tiles_ = mirror(device, tiles_);
  device_strips_ = mirror(device, strips_);
}

std::vector<std::optional<Determinant>> TileLayout::determinants(Device& /*device*/,
                                                                 std::span<const Index> elements) const {
  const TileView host{host_view(partition_->alpha()), host_view(partition_->beta()), tiles_.data(), strips_.data(),
                      sector_.flip};
  std::vector<std::optional<Determinant>> found(elements.size());
  for (std::size_t k = 0; k < elements.size(); ++k) {
    const AlphaBeta at = host.positions(elements[k] / tile_size, static_cast<int>(elements[k] % tile_size));
    if (!host.is_padding(at)) found[k] = {host.alpha.string_at[at.alpha], host.beta.string_at[at.beta]};
  }
  return found;
}

void TileLayout::add(Device& device, const Determinant* determinants, const double* amplitudes, Index count,
                     double* vector) const {
  for_each(device, count, AddAmplitude{view(), determinants, amplitudes, vector});
}

void TileLayout::read(Device& device, const double* vector, Index first, Index count, double* amplitudes) const {
  for_each(device, count, ReadAmplitude{view(), vector, first, partition_->basis().beta().size(), amplitudes});
}

void TileLayout::randomize(Device& device, std::uint32_t seed, double* vector) const {
  for_each<tile_size>(device, tile_count(), Randomize{view(), seed, vector});
}

StringWeights TileLayout::string_weights(Device& device, const double* vector) const {
  const std::array counts = {partition_->basis().alpha().size(), partition_->basis().beta().size()};
  const std::array starts = {Index{0}, sector_.flip == 0 ? counts[0] : 0};
  const Index total = starts[1] + counts[1];
  const Buffer<double> buffer = zeros<double>(device, 2 * total);
  double* sums = buffer.data();
  double* peaks = sums + total;
  for_each<2 * tile_width>(device, tile_count(),
                           WeighLine{view(), vector, {sums, sums + starts[1]}, {peaks, peaks + starts[1]}});

  const std::vector<double> host = download(device, buffer);
  StringWeights weights;
  for (int spin = 0; spin < 2; ++spin) {
    const auto first = host.begin() + starts[spin];
    weights.sums[spin].assign(first, first + counts[spin]);
    weights.peaks[spin].assign(first + total, first + total + counts[spin]);
  }
  return weights;
}

}  // namespace sbd
