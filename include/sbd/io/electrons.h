#pragma once

namespace sbd::io {

/// Electrons per spin.
struct Electrons {
  int alpha = 0;
  int beta = 0;
  bool operator==(const Electrons&) const = default;
};

}  // namespace sbd::io
