#include "sbd/linalg/smallest.h"

#include <limits>

#include "sbd/linalg/kernels.h"

namespace sbd {
namespace {

constexpr int chunk_length = 128;
constexpr double infinity = std::numeric_limits<double>::infinity();

struct ChunkMinimum {
  const double* vector;
  Index length;
  double* minima;

  SBD_HOST_DEVICE void operator()(Index chunk) const {
    const Index end = std::min(length, (chunk + 1) * chunk_length);
    double minimum = infinity;
    for (Index i = chunk * chunk_length; i < end; ++i) minimum = std::min(minimum, vector[i]);
    minima[chunk] = minimum;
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

/// Keeps a heap of the best so far, which most values fail to enter at the first comparison.
template <class IndexOf>
std::vector<Element> smallest_on_host(Device& device, const double* vector, Index length, Index count,
                                      IndexOf index_of) {
  const Buffer<double> pinned(device.pinned_memory(), length);
  copy(device, vector, length, pinned.data());
  device.synchronize();
  const std::span values(pinned.data(), length);
  std::vector<Element> heap;
  for (Index i = 0; i < std::ssize(values); ++i) {
    if (std::ssize(heap) == count) {
      if (values[i] >= heap.front().value) continue;
      std::pop_heap(heap.begin(), heap.end());
      heap.pop_back();
    }
    if (values[i] == infinity) continue;
    heap.push_back({values[i], index_of(i)});
    std::push_heap(heap.begin(), heap.end());
  }
  return heap;
}

}  // namespace

// The smallest elements all lie in the chunks with the smallest minima.
std::vector<Element> smallest_elements(Device& device, const double* vector, Index length, Index count) {
  if (length <= 4 * count * chunk_length) {
    return smallest_on_host(device, vector, length, count, [](Index i) { return i; });
  }
  const Buffer<double> minima(device, ceil_div(length, chunk_length));
  for_each(device, minima.size(), ChunkMinimum{vector, length, minima.data()});
  const std::vector<Element> chunks = smallest_elements(device, minima.data(), minima.size(), count);

  const Buffer<Element> device_chunks = mirror(device, chunks);
  const Buffer<double> candidates(device, std::ssize(chunks) * chunk_length);
  for_each<chunk_length>(device, std::ssize(chunks),
                         GatherChunk{vector, length, device_chunks.data(), candidates.data()});
  return smallest_on_host(device, candidates.data(), candidates.size(), count,
                          [&](Index i) { return chunks[i / chunk_length].index * chunk_length + i % chunk_length; });
}

}  // namespace sbd
