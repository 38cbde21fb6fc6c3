#pragma once

#include <numeric>
#include <vector>

#include "sbd/core/types.h"

namespace sbd {

/// Values sorted by a small key: those of key k are values[starts[k]] up to values[starts[k + 1]].
template <class T>
struct Grouped {
  std::vector<Index> starts;
  std::vector<T> values;
};

/// A stable counting sort. generate(emit) calls emit(key, value) for every value, and is run twice.
template <class T, class Generator>
Grouped<T> group_by_key(Index keys, Generator generate) {
  Grouped<T> grouped{std::vector<Index>(keys + 2), {}};
  generate([&](Index key, const T& /*value*/) { ++grouped.starts[key + 2]; });
  std::partial_sum(grouped.starts.begin(), grouped.starts.end(), grouped.starts.begin());
  grouped.values.resize(grouped.starts.back());
  generate([&](Index key, const T& value) { grouped.values[grouped.starts[key + 1]++] = value; });
  grouped.starts.pop_back();
  return grouped;
}

}  // namespace sbd
