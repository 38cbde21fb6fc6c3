#pragma once

#include <utility>
#include <vector>

#include "sbd/core/types.h"

namespace sbd {

/// Values sorted by a small key: those of key k are values[starts[k]] up to values[starts[k + 1]].
template <class T>
struct Grouped {
  std::vector<Index> starts;
  std::vector<T> values;
};

/// A stable counting sort of values that come in `parts`, each on a thread of its own. generate(part, emit) calls
/// emit(key, value) for every value of a part. It is run twice, and must not throw unless there is only one part.
template <class T, class Generator>
Grouped<T> group_by_key(Index keys, Index parts, Generator generate) {
  std::vector<std::vector<Index>> next(parts, std::vector<Index>(keys + 8));  // Padded by a cache line.
  const auto for_each_value = [&](auto visit) {
    const auto run = [&](Index part) {
      generate(part, [&visit, places = next[part].data()](Index key, const T& value) { visit(places[key]++, value); });
    };
    if (parts == 1) return run(0);
#pragma omp parallel for
    for (Index part = 0; part < parts; ++part) run(part);
  };
  for_each_value([](Index /*place*/, const T& /*value*/) {});

  Grouped<T> grouped{std::vector<Index>(keys + 1), {}};
  for (Index key = 0; key < keys; ++key) {
    Index start = grouped.starts[key];
    for (std::vector<Index>& places : next) start += std::exchange(places[key], start);
    grouped.starts[key + 1] = start;
  }
  grouped.values.resize(grouped.starts.back());
  for_each_value([&](Index place, const T& value) { grouped.values[place] = value; });
  return grouped;
}

/// The same on one thread, with generate(emit).
template <class T, class Generator>
Grouped<T> group_by_key(Index keys, Generator generate) {
  return group_by_key<T>(keys, 1, [&](Index /*part*/, auto emit) { generate(emit); });
}

}  // namespace sbd
