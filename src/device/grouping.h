// Counts and groups items by a small key, for kernels of both back ends, and sends them to other ranks.
#pragma once

#include <algorithm>
#include <limits>
#include <optional>
#include <vector>

#include "core/bisection.h"
#include "device/kernels.h"
#include "device/team.h"
#include "parallel/routes.h"
#include "sbd/core/error.h"

namespace sbd {

/// Threads that run at the same time count into different copies, lest they all wait for a few addresses.
template <class KeyOf>
struct CountKey {
  KeyOf key_of;
  Index items;
  Index keys;
  Index copies;
  int* counts;

  SBD_HOST_DEVICE void operator()(Index i) const {
#ifdef __CUDA_ARCH__
    const Index copy = i % copies;
#else
    const Index copy = i * copies / items;
#endif
    atomic_add(counts + copy * keys + key_of(i), 1);
  }
};

/// How often key_of(i) is each number below `keys`, over the items of all ranks. Collective.
template <class KeyOf>
std::vector<double> histogram(const Team& team, Index items, Index keys, KeyOf key_of) {
  std::vector<double> totals;
  team.host()->run_together([&] {
    const Index copies = std::clamp<Index>(items / 64 / keys, 1, 256);
    const Buffer<int> counts = zeros<int>(team.device(), copies * keys);
    for_each(team.device(), items, CountKey<KeyOf>{key_of, items, keys, copies, counts.data()});
    const std::vector<int> parts = download(team.device(), counts);
    totals.resize(keys);
    for (Index copy = 0; copy < copies; ++copy) {
      for (Index key = 0; key < keys; ++key) totals[key] += parts[copy * keys + key];
    }
  });
  team.host()->allreduce(totals, Reduction::sum);
  return totals;
}

template <class KeyOf>
struct NoteKey {
  KeyOf key_of;
  Word* keys;
  int* order;

  SBD_HOST_DEVICE void operator()(Index i) const {
    keys[i] = key_of(i);
    order[i] = static_cast<int>(i);
  }
};

struct StartGroup {
  const Word* keys;
  int items;
  int* starts;

  SBD_HOST_DEVICE void operator()(Index key) const {
    starts[key] = first_without(0, items, [&](int k) { return static_cast<Index>(keys[k]) < key; });
  }
};

template <class T>
struct CopyInOrder {
  const T* items;
  const int* order;
  Index width;
  T* copies;

  SBD_HOST_DEVICE void operator()(Index k) const {
    for (Index i = 0; i < width; ++i) copies[k * width + i] = items[order[k] * width + i];
  }
};

/// Writes the numbers of the items, stably sorted by key_of(i), and where each of the `keys` starts among them, and
/// then their end. It need not sort them if they are `in_order`.
template <class KeyOf>
void group(Device& device, Index items, Index keys, KeyOf key_of, int* order, int* starts, bool in_order = false) {
  if (items > std::numeric_limits<int>::max())
    throw MemoryError("a rank holds at most 2^31 - 1 determinants of a list");
  const Buffer<Word> sorted(device, items);
  for_each(device, items, NoteKey<KeyOf>{key_of, sorted.data(), order});
  if (!in_order) device.sort(sorted.data(), order, items, bits_for(keys));
  for_each(device, keys + 1, StartGroup{sorted.data(), static_cast<int>(items), starts});
}

/// The same, with the starts on the host.
class Groups {
 public:
  template <class KeyOf>
  Groups(Device& device, Index items, Index keys, KeyOf key_of) : device_(device), order_(device, items) {
    const Buffer<int> starts(device, keys + 1);
    group(device, items, keys, key_of, order_.data(), starts.data());
    starts_ = download(device, starts);
  }

  [[nodiscard]] Stretch operator[](Index key) const { return {starts_[key], starts_[key + 1]}; }

  /// Items of `width` elements each, group by group.
  template <class T>
  [[nodiscard]] Buffer<T> sorted(const Buffer<T>& items, Index width = 1) const {
    Buffer<T> copies(device_, items.size());
    for_each(device_, order_.size(), CopyInOrder<T>{items.data(), order_.data(), width, copies.data()});
    return copies;
  }

  /// Where the keys are the ranks of a plane of the grid, and every plane gets the same. Collective.
  [[nodiscard]] Routes to_ranks(const Communicator& host) const {
    std::vector<Stretch> departures;
    for (int rank = 0; rank < host.size(); ++rank) departures.push_back((*this)[rank % (starts_.size() - 1)]);
    return {host, std::move(departures)};
  }

 private:
  Device& device_;
  Buffer<int> order_;
  std::vector<int> starts_;
};

SBD_HOST_DEVICE inline Word hash_of(const Word* key, int width) {
  Word code = 0;
  for (int i = 0; i < width; ++i) code = scrambled_bits(code ^ key[i]);
  return code;
}

/// The rank at which all equal keys of `width` words meet.
struct RankOfKey {
  const Word* words;
  int width;
  int ranks;

  SBD_HOST_DEVICE Index operator()(Index k) const { return hash_of(words + k * width, width) % ranks; }
};

/// Sends keys there, and their values with them if they have any. Collective.
inline void bring_together(const Team& team, int width, Buffer<Word>& keys, Buffer<double>* values = nullptr) {
  const Communicator& host = *team.host();
  if (host.size() == 1) return;
  std::optional<Groups> groups;
  host.run_together([&] {
    groups.emplace(team.device(), keys.size() / width, host.size(), RankOfKey{keys.data(), width, host.size()});
    keys = groups->sorted(keys, width);
    if (values != nullptr) *values = groups->sorted(*values);
  });
  const Routes routes = groups.value().to_ranks(host);
  keys = team.carried(routes, keys.data(), width);
  if (values != nullptr) *values = team.carried(routes, values->data());
}

}  // namespace sbd
