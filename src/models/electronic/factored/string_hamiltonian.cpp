#include "models/electronic/factored/string_hamiltonian.h"

#include "device/kernels.h"
#include "device/vector_operations.h"
#include "space/strings/runs.h"

namespace sbd {
namespace {

constexpr int lanes_per_row = 32;
static_assert(RunsView::length == tile_width);

/// Counts the partners of a row or, given `indices`, lists them.
template <class String>
struct FindPartners {
  AxisView axis;
  RunsView runs;  ///< Of the sources. One of height 1 is a tile.
  Range targets;
  Range sources;
  bool with_diagonal;
  Index* starts;
  int* indices;

  template <int Count>
  SBD_HOST_DEVICE void operator()(Index row, Lanes<Count> lanes) const {
    const int target = targets.begin + static_cast<int>(row);
    const String bra(axis.strings[target]);
    const int tiles = sources.tiles().size();
    const Index most = axis.is_padding(target) ? 0
                       : indices == nullptr    ? sources.size()
                                               : starts[row + 1] - starts[row];
    Index count = 0;
    for (int first_tile = 0; first_tile < tiles && count < most; first_tile += Count) {
      if (const Index far = runs.out_of_reach<2>(Index{first_tile} * tile_width, bra, Count * tile_width); far > 0) {
        first_tile += static_cast<int>(far / tile_width) - Count;
        continue;
      }
      const int tile = first_tile + lanes.index;
      Word partners = tile < tiles ? partners_in(tile, target, bra) : 0;
      const auto [before, all] = lanes.scan(count_bits(partners));
      for (Index k = count + before; indices != nullptr && partners != 0; partners &= partners - 1) {
        indices[starts[row] + k++] = tile * tile_width + lowest_bit(partners);
      }
      count += all;
    }
    if (indices == nullptr && lanes.index == 0) starts[row + 1] = count;
  }

  /// As a mask, since a branch per string would be unpredictable.
  [[nodiscard]] SBD_HOST_DEVICE Word partners_in(int tile, int target, const String& bra) const {
    if (!runs.may_reach<2>(1, tile, bra)) return 0;
    const int first = sources.begin + tile * tile_width;
    Word partners = 0;
    for (int k = 0; k < tile_width; ++k) {
      partners |= Word{excitation_level(bra, String(axis.strings[first + k])) <= 2} << k;
    }
    for (int k = tile_width - 1; axis.is_padding(first + k); --k) partners &= ~(Word{1} << k);  // It ends a tile.
    const bool has_target = target >= first && target < first + tile_width;
    return has_target && !with_diagonal ? partners & ~(Word{1} << (target - first)) : partners;
  }
};

struct Elements {
  SameSpinIntegrals integrals;
  AxisView axis;
  Range targets;
  Range sources;

  SBD_HOST_DEVICE double operator()(Index row, int column) const {
    const int target = targets.begin + static_cast<int>(row);
    const int source = sources.begin + column;
    if (axis.is_padding(target) || axis.is_padding(source)) return 0;
    const StringView bra = axis.strings[target];
    const StringView ket = axis.strings[source];
    return bra.size() == 1 ? integrals.off_diagonal(String64(bra), String64(ket)) : integrals.off_diagonal(bra, ket);
  }
};

struct FillDense {
  Elements elements;
  double* values;

  SBD_HOST_DEVICE void operator()(Index i) const {
    const int columns = elements.sources.size();
    values[i] = elements(i / columns, static_cast<int>(i % columns));
  }
};

struct FillSparse {
  Elements elements;
  const Index* starts;
  const int* indices;
  double* values;

  SBD_HOST_DEVICE void operator()(Index row, int lane) const {
    for (Index k = starts[row] + lane; k < starts[row + 1]; k += lanes_per_row) values[k] = elements(row, indices[k]);
  }
};

}  // namespace

StringPattern::StringPattern(Device& device, AxisView axis, Range targets, Range sources, bool with_diagonal)
    : starts(zeros<Index>(device, targets.size() + 1)) {
  const int words = axis.strings.words_per_string;
  const Runs runs(sources.size(), words);
  const Buffer<Word> bounds(device, runs.words());
  runs.fill(device, axis.strings[sources.begin].units, bounds.data());

  const auto find_partners = [&] {
    const RunsView table = runs.view(bounds.data());
    if (words == 1) {
      for_each_in_lanes<lanes_per_row>(
          device, targets.size(),
          FindPartners<String64>{axis, table, targets, sources, with_diagonal, starts.data(), indices.data()});
    } else {
      for_each_in_lanes<lanes_per_row>(
          device, targets.size(),
          FindPartners<StringView>{axis, table, targets, sources, with_diagonal, starts.data(), indices.data()});
    }
  };
  find_partners();
  device.accumulate(starts.data(), starts.size());
  indices = {device, download(device, starts.data() + targets.size(), 1).front()};
  if (indices.size() > 0) find_partners();
}

StringHamiltonian::StringHamiltonian(Device& device, AxisView axis, Range targets, Range sources, Storage storage,
                                     bool mixed)
    : storage_(storage), axis_(axis), targets_(targets), sources_(sources) {
  if (storage == Storage::sparse) pattern_ = {device, axis, targets, sources};
  fp64_ = {device, storage == Storage::sparse ? pattern_.indices.size() : Index{targets.size()} * sources.size()};
  if (mixed) single_ = {device, fp64_.size()};
}

void StringHamiltonian::fill(Device& device, const SameSpinIntegrals& integrals) {
  const Elements elements{integrals, axis_, targets_, sources_};
  if (storage_ == Storage::dense) {
    for_each(device, fp64_.size(), FillDense{elements, fp64_.data()});
  } else {
    for_each<lanes_per_row>(device, targets_.size(),
                            FillSparse{elements, pattern_.starts.data(), pattern_.indices.data(), fp64_.data()});
  }
  convert(device, single_.size(), fp64_.data(), single_.data());
}

}  // namespace sbd
