#pragma once

#include <vector>

#include "sbd/linalg/device.h"

namespace sbd {

struct Element {
  double value;
  Index index;
  auto operator<=>(const Element&) const = default;
};

/// The `count` smallest elements of a vector on a device, in no order. Only a small part of it goes to the host.
std::vector<Element> smallest_elements(Device& device, const double* vector, Index length, Index count);

}  // namespace sbd
