#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "search/task.h"

namespace sbd {

/// A start vector. hint(sector, vector) adds its projection on a sector to `vector`, which is zero, and returns that
/// projection's share of its squared norm. Collective.
using Hint = std::function<double(int, double*)>;

/// A smaller share may be left out. It could lower the energy by no more than this fraction of a gap.
inline constexpr double least_share = 1e-6;

/// From an earlier search of the same model. The vector never leaves the device.
Hint hint_from(Device& device, const Eigenpair& pair);

/// The hint's share in each sector. `scratch` has room for a vector of any.
std::vector<double> shares_of(const SearchTask& task, const Hint& hint, double* scratch);

/// The first sector with the largest share, unless all are zero.
std::optional<int> heaviest_sector(const SearchTask& task, const Hint& hint, double* scratch);

}  // namespace sbd
