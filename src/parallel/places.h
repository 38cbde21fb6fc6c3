// Where each rank sits in the grid.
#pragma once

#include "sbd/parallel/grid.h"

namespace sbd {

/// Completes a grid for `ranks`. If all axes are 0, it is the squarest plane. Otherwise axes of 0 become 1, and the
/// ranks left over join the task axis. Throws InputError if the requested axes do not divide `ranks`.
Grid complete_grid(Grid requested, int ranks);

/// A rank's coordinates in a grid.
struct Place {
  int alpha = 0;
  int beta = 0;
  int task = 0;
};

/// Ranks along the longer side of the plane exchange the most, so they are consecutive, and share a node if they can.
Place place_of(const Grid& grid, int rank);
int rank_at(const Grid& grid, const Place& place);

/// Which of `shares` ranks on the task axis takes `item` out of `items`: contiguous blocks or cyclic, by build flag.
int share_of(int item, int items, int shares);
const char* distribution_name();

}  // namespace sbd
