#include "parallel/places.h"

#include <fmt/core.h>

#include <algorithm>

#include "flags/use_block_rank_distribution.h"
#include "flags/use_rank_distribution.h"
#include "sbd/core/error.h"
#include "sbd/core/types.h"

namespace sbd {

Grid complete_grid(Grid requested, int ranks) {
  if (ranks < 1 || std::min({requested.alpha, requested.beta, requested.tasks}) < 0) {
    throw InputError("the numbers of ranks must be positive");
  }
  if (requested.alpha == 0 && requested.beta == 0 && requested.tasks == 0) {
    // A rank moves N (1/alpha + 1/beta) numbers per product, which is least on a square.
    int beta = 1;
    for (int divisor = 2; divisor <= ranks / divisor; ++divisor) {
      if (ranks % divisor == 0) beta = divisor;
    }
    return {ranks / beta, beta, 1};
  }
  const Grid grid{std::max(requested.alpha, 1), std::max(requested.beta, 1), std::max(requested.tasks, 1)};
  if (ranks % grid.alpha != 0 || ranks / grid.alpha % grid.beta != 0 ||
      ranks / grid.alpha / grid.beta % grid.tasks != 0) {
    throw InputError(fmt::format("a grid of {} alpha by {} beta by {} task ranks does not divide the {} ranks",
                                 grid.alpha, grid.beta, grid.tasks, ranks));
  }
  if constexpr (!build::use_rank_distribution) return {ranks / grid.beta, grid.beta, 1};
  return {grid.alpha, grid.beta, ranks / grid.alpha / grid.beta};
}

Place place_of(const Grid& grid, int rank) {
  const int task = rank / (grid.alpha * grid.beta);
  if (grid.alpha >= grid.beta) return {rank % grid.alpha, rank / grid.alpha % grid.beta, task};
  return {rank / grid.beta % grid.alpha, rank % grid.beta, task};
}

int rank_at(const Grid& grid, const Place& place) {
  const int in_plane =
      grid.alpha >= grid.beta ? place.beta * grid.alpha + place.alpha : place.alpha * grid.beta + place.beta;
  return place.task * grid.alpha * grid.beta + in_plane;
}

int share_of(int item, int items, int shares) {
  if constexpr (build::use_block_rank_distribution) return static_cast<int>(Index{item} * shares / items);
  return item % shares;
}

const char* distribution_name() { return build::use_block_rank_distribution ? "contiguous" : "cyclic"; }

}  // namespace sbd
