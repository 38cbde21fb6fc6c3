// Picks some of many items, for kernels of both back ends.
#pragma once

#include "device/kernels.h"

namespace sbd {

/// A picker has is_picked(i), and write(i, place), which gets another place from 0 on for each picked item.
template <class Picker>
struct CountPicked {
  Picker picker;
  SBD_HOST_DEVICE Sums operator()(Index i) const { return {picker.is_picked(i) ? 1.0 : 0.0}; }
};

/// A stretch of items claims its places at once.
template <class Picker>
struct WritePicked {
  static constexpr Index stretch = 512;
  Picker picker;
  Index items;
  Index* claimed;

  template <int Count>
  SBD_HOST_DEVICE void operator()(Index number, Lanes<Count> lanes) const {
    const Index end = (number + 1) * stretch < items ? (number + 1) * stretch : items;
    int count = 0;
    for (Index i = number * stretch + lanes.index; i < end; i += Count) count += picker.is_picked(i) ? 1 : 0;
    const auto [before, all] = lanes.scan(count);
    if (all == 0) return;
    Index place =
        before + static_cast<Index>(lanes.sum(lanes.index == 0 ? static_cast<double>(atomic_claim(claimed, all)) : 0));
    for (Index i = number * stretch + lanes.index; i < end; i += Count) {
      if (picker.is_picked(i)) picker.write(i, place++);
    }
  }
};

template <class Picker>
Index count_picked(Device& device, Index items, const Picker& picker) {
  return static_cast<Index>(sums_of(device, items, CountPicked<Picker>{picker}).first);
}

/// In no order.
template <class Picker>
void write_picked(Device& device, Index items, const Picker& picker) {
  const Buffer<Index> claimed = zeros<Index>(device, 1);
  for_each_in_lanes<32>(device, ceil_div(items, WritePicked<Picker>::stretch),
                        WritePicked<Picker>{picker, items, claimed.data()});
}

}  // namespace sbd
