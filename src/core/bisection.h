#pragma once

#include "sbd/core/types.h"

namespace sbd {

/// The first index or pointer from `low` up to `high` that lacks a property which only the earlier ones have; or
/// `high`. Unlike std::partition_point, it runs in kernels too.
template <class Place, class Property>
SBD_HOST_DEVICE Place first_without(Place low, Place high, Property property) {
  while (low < high) {
    const Place middle = low + (high - low) / 2;
    if (property(middle)) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low;
}

}  // namespace sbd
