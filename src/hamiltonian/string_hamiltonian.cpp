#include "sbd/hamiltonian/string_hamiltonian.h"

#include <numeric>

#include "sbd/chemistry/fixed_string.h"
#include "sbd/linalg/kernels.h"
#include "sbd/linalg/vector_operations.h"

namespace sbd {
namespace {

/// Stores, per tile, the orbitals that any of its strings occupies.
struct UniteTile {
  AxisView axis;
  int first_tile;
  Word* unions;

  SBD_HOST_DEVICE void operator()(Index i) const {
    const int words = axis.strings.words_per_string;
    Word any = 0;
    for (int k = 0; k < tile_width; ++k) {
      any |= axis.strings[(first_tile + i / words) * tile_width + k][static_cast<int>(i % words)];
    }
    unions[i] = any;
  }
};

/// Counts the partners of a row or, given `indices`, lists them.
template <class String>
struct FindPartners {
  AxisView axis;
  StringTable unions;
  Range targets;
  Range sources;
  bool with_diagonal;
  Index* starts;
  int* indices;

  SBD_HOST_DEVICE void operator()(Index row) const {
    const int target = targets.begin + static_cast<int>(row);
    const String bra(axis.strings[target]);
    Index count = 0;
    const Index most = axis.is_padding(target) ? 0
                       : indices == nullptr    ? sources.size()
                                               : starts[row + 1] - starts[row];
    for (int first = 0; first < sources.size() && count < most; first += tile_width) {
      if (excitation_level(bra, String(unions[first / tile_width])) > 2) continue;
      Word partners = 0;  // As a mask, since a branch per string would be unpredictable.
      for (int k = 0; k < tile_width; ++k) {
        partners |= Word{excitation_level(bra, String(axis.strings[sources.begin + first + k])) <= 2} << k;
      }
      for (; partners != 0; partners &= partners - 1) {
        const int column = first + lowest_bit(partners);
        const int source = sources.begin + column;
        if (axis.is_padding(source) || (source == target && !with_diagonal)) continue;
        if (indices != nullptr) indices[starts[row] + count] = column;
        ++count;
      }
    }
    if (indices == nullptr) starts[row + 1] = count;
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

constexpr int lanes_per_row = 32;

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
  const Buffer<Word> unions(device, Index{sources.tiles().size()} * words);
  for_each(device, unions.size(), UniteTile{axis, sources.tiles().begin, unions.data()});

  const auto find_partners = [&] {
    const StringTable table{unions.data(), words};
    if (words == 1) {
      for_each_task(
          device, targets.size(),
          FindPartners<String64>{axis, table, targets, sources, with_diagonal, starts.data(), indices.data()});
    } else {
      for_each_task(
          device, targets.size(),
          FindPartners<StringView>{axis, table, targets, sources, with_diagonal, starts.data(), indices.data()});
    }
  };
  find_partners();
  std::vector<Index> counts = download(device, starts);
  std::partial_sum(counts.begin(), counts.end(), counts.begin());
  copy(device, counts.data(), starts.size(), starts.data());
  indices = {device, counts.back()};
  if (indices.size() > 0) find_partners();
}

StringHamiltonian::StringHamiltonian(Device& device, SameSpinIntegrals integrals, AxisView axis, Range targets,
                                     Range sources, Storage storage, bool mixed)
    : storage_(storage), rows_(targets.size()), columns_(sources.size()) {
  const Elements elements{integrals, axis, targets, sources};
  if (storage == Storage::dense) {
    fp64_ = {device, Index{rows_} * columns_};
    for_each(device, fp64_.size(), FillDense{elements, fp64_.data()});
  } else {
    pattern_ = {device, axis, targets, sources};
    fp64_ = {device, pattern_.indices.size()};
    for_each<lanes_per_row>(device, rows_,
                            FillSparse{elements, pattern_.starts.data(), pattern_.indices.data(), fp64_.data()});
  }
  if (!mixed) return;
  single_ = {device, fp64_.size()};
  convert(device, fp64_.size(), fp64_.data(), single_.data());
}

}  // namespace sbd
