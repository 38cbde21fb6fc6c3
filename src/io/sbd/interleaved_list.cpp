#include "sbd/io/interleaved_list.h"

#include <algorithm>
#include <numeric>

#include "sbd/basis/wavefunction.h"
#include "sbd/io/packing.h"
#include "sbd/parallel/first_rank.h"

namespace sbd::io {

InterleavedList::InterleavedList(const Basis& basis, std::optional<std::span<const Index>> positions,
                                 const Communicator& communicator)
    : bits_(2 * basis.orbitals()) {
  const Index width = words_for(bits_);
  const Index count = positions ? std::ssize(*positions) : basis.size();
  run_on_first_rank(communicator, [&] {
    words_.resize(count * width);
    order_.resize(count);
  });
  for (Index first = 0; first < count; first += Wavefunction::slab_size) {
    const Index length = std::min(Wavefunction::slab_size, count - first);
    const std::vector<Determinant> slab =
        positions ? basis.read(positions->subspan(first, length)) : basis.read(first, length);
    for (Index k = 0; k < length && communicator.rank() == 0; ++k) {
      interleave(basis.alpha()[slab[k].alpha], basis.beta()[slab[k].beta],
                 std::span(words_).subspan((first + k) * width, width));
    }
  }
  std::iota(order_.begin(), order_.end(), 0);
  std::ranges::sort(order_, is_less, [this](Index k) { return unsorted(k); });
}

}  // namespace sbd::io
