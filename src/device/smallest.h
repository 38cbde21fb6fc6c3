#pragma once

#include <span>
#include <vector>

#include "device/buffer.h"

namespace sbd {

struct Element {
  double value;
  Index index;
  auto operator<=>(const Element&) const = default;
};

/// Finds the `count` smallest elements of a vector on a device. Only a small part of a long one goes to the host.
///
/// It works in two parts, so that many searches can share one wait for a GPU, and finish on several threads.
class SmallestElements {
 public:
  /// Queues the device's part. Work queued later may overwrite the vector.
  SmallestElements(Device& device, const double* vector, Index length, Index count);

  /// In no order. The device must have been synchronized.
  [[nodiscard]] std::vector<Element> elements() const;

 private:
  void fetch(Device& device, const double* candidates, Index length);
  [[nodiscard]] std::vector<Element> smallest_of(std::span<const double> candidates) const;

  Index count_;
  std::vector<Element> chunks_;  // Those that the candidates come from, unless they are the whole vector.
  Buffer<double> fetched_;       // From a GPU.
  std::vector<Element> found_;   // At once, on the CPU.
};

}  // namespace sbd
