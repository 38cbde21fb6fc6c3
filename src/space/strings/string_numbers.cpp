#include "space/strings/string_numbers.h"

#include "device/kernels.h"

namespace sbd {
namespace {

struct NumberString {
  StringTable strings;
  StringNumbers::View numbers;

  SBD_HOST_DEVICE void operator()(Index i) const {
    const PackedKey key(strings[i], numbers.orbitals);
    *numbers.table.insert(key, key.hash()) = i;
    atomic_or(numbers.filter_word(key.hash()), StringNumbers::View::filter_bits(key.hash()));
  }
};

}  // namespace

StringNumbers::StringNumbers(Device& device, const StringTable& strings, Index count, int orbitals)
    : table_(device, orbitals, static_cast<double>(count)),
      orbitals_(orbitals),
      filter_(zeros<std::uint32_t>(device, count / 2 + 256)) {
  for_each(device, count, NumberString{strings, view()});
}

}  // namespace sbd
