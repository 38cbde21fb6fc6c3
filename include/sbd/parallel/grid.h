#pragma once

namespace sbd {

/// Ranks along the three axes. Alpha by beta ranks own the vector; `tasks` copies of that plane share the work on it.
struct Grid {
  int alpha = 0;
  int beta = 0;
  int tasks = 0;

  bool operator==(const Grid&) const = default;
};

}  // namespace sbd
