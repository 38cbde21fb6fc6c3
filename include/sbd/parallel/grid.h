#pragma once

namespace sbd {

/// Ranks along the three axes. Alpha by beta ranks own the vector; `tasks` copies of that plane share the work on it.
struct Grid {
  int alpha = 0;
  int beta = 0;
  int tasks = 0;
};

/// Completes a grid for `ranks`. If all axes are 0, it is the squarest plane. Otherwise axes of 0 become 1, and the
/// ranks left over join the task axis. Throws InputError if the requested axes do not divide `ranks`.
Grid complete_grid(Grid requested, int ranks);

}  // namespace sbd
