#include "sbd/io/interleaved_list.h"

#include <algorithm>
#include <numeric>

#include "sbd/io/packing.h"

namespace sbd::io {

InterleavedList::InterleavedList(const Basis& basis, std::span<const Index> positions)
    : bits_(2 * basis.orbitals()), words_(positions.size() * words_for(bits_)), order_(positions.size()) {
  const Index width = words_for(bits_);
  for (Index k = 0; k < size(); ++k) {
    const auto [a, b] = basis[positions[k]];
    interleave(basis.alpha()[a], basis.beta()[b], std::span(words_).subspan(k * width, width));
  }
  std::iota(order_.begin(), order_.end(), 0);
  std::ranges::sort(order_, is_less, [this](Index k) { return unsorted(k); });
}

}  // namespace sbd::io
