#include "device/smallest.h"

#include <limits>

#include "device/kernels.h"

namespace sbd {
namespace {

constexpr int chunk_length = 128;
constexpr double infinity = std::numeric_limits<double>::infinity();

struct ChunkMinimum {
  const double* vector;
  Index length;
  double* minima;

  template <int Count>
  SBD_HOST_DEVICE void operator()(Index chunk, Lanes<Count> lanes) const {
    const Index end = std::min(length, (chunk + 1) * chunk_length);
    double minimum = infinity;
    for (Index i = chunk * chunk_length + lanes.index; i < end; i += Count) minimum = std::min(minimum, vector[i]);
    minimum = lanes.reduce(minimum, [](double left, double right) { return std::min(left, right); });
    if (lanes.index == 0) minima[chunk] = minimum;
  }
};

struct GatherChunk {
  const double* vector;
  Index length;
  const Element* chunks;
  double* out;

  SBD_HOST_DEVICE void operator()(Index k, int offset) const {
    const Index i = chunks[k].index * chunk_length + offset;
    out[k * chunk_length + offset] = i < length ? vector[i] : infinity;
  }
};

}  // namespace

// The smallest elements all lie in the chunks with the smallest minima.
SmallestElements::SmallestElements(Device& device, const double* vector, Index length, Index count) : count_(count) {
  if (length <= 6 * count * chunk_length) {
    fetch(device, vector, length);
    return;
  }
  const Buffer<double> minima(device, ceil_div(length, chunk_length));
  for_each_in_lanes<32>(device, minima.size(), ChunkMinimum{vector, length, minima.data()});
  const SmallestElements smallest_minima(device, minima.data(), minima.size(), count);
  device.synchronize();
  chunks_ = smallest_minima.elements();

  const Buffer<Element> device_chunks = mirror(device, chunks_);
  const Buffer<double> candidates(device, std::ssize(chunks_) * chunk_length);
  for_each<chunk_length>(device, std::ssize(chunks_),
                         GatherChunk{vector, length, device_chunks.data(), candidates.data()});
  fetch(device, candidates.data(), candidates.size());
}

void SmallestElements::fetch(Device& device, const double* candidates, Index length) {
  if (device.gpu() == nullptr) {
    found_ = smallest_of({candidates, candidates + length});
    return;
  }
  fetched_ = {device.pinned_memory(), length};
  copy(device, candidates, length, fetched_.data());
}

std::vector<Element> SmallestElements::elements() const {
  return fetched_.size() == 0 ? found_ : smallest_of({fetched_.data(), fetched_.data() + fetched_.size()});
}

// A heap of the best so far, which most values fail to enter at the first comparison.
std::vector<Element> SmallestElements::smallest_of(std::span<const double> candidates) const {
  std::vector<Element> heap;
  for (Index i = 0; i < std::ssize(candidates); ++i) {
    if (std::ssize(heap) == count_) {
      if (candidates[i] >= heap.front().value) continue;
      std::pop_heap(heap.begin(), heap.end());
      heap.pop_back();
    }
    if (candidates[i] == infinity) continue;
    heap.push_back(
        {candidates[i], chunks_.empty() ? i : chunks_[i / chunk_length].index * chunk_length + i % chunk_length});
    std::push_heap(heap.begin(), heap.end());
  }
  return heap;
}

}  // namespace sbd
