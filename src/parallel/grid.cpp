#include "sbd/parallel/grid.h"

#include <fmt/core.h>

#include <algorithm>

#include "sbd/core/error.h"

namespace sbd {

Grid complete_grid(Grid requested, int ranks) {
  if (ranks < 1 || std::min({requested.alpha, requested.beta, requested.tasks}) < 0) {
    throw InputError("the numbers of ranks must be positive");
  }
  if (requested.alpha == 0 && requested.beta == 0 && requested.tasks == 0) {
    // A rank moves N (1/alpha + 1/beta) numbers per product, which is least on a square.
    int alpha = 1;
    for (int divisor = 2; divisor <= ranks / divisor; ++divisor) {
      if (ranks % divisor == 0) alpha = divisor;
    }
    return {alpha, ranks / alpha, 1};
  }
  const Grid grid{std::max(requested.alpha, 1), std::max(requested.beta, 1), std::max(requested.tasks, 1)};
  if (ranks % grid.alpha != 0 || ranks / grid.alpha % grid.beta != 0 ||
      ranks / grid.alpha / grid.beta % grid.tasks != 0) {
    throw InputError(fmt::format("a grid of {} alpha by {} beta by {} task ranks does not divide the {} ranks",
                                 grid.alpha, grid.beta, grid.tasks, ranks));
  }
  return {grid.alpha, grid.beta, ranks / grid.alpha / grid.beta};
}

}  // namespace sbd
