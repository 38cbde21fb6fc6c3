#pragma once

#include <algorithm>
#include <cmath>

namespace sbd {

/// Whether two integrals that symmetry makes equal are more than rounded copies of each other, with 6 decimals or more.
/// A set whose `largest` integral is tiny must have more. Files and arrays share this rule.
inline bool differ_beyond_rounding(double largest, double left, double right) {
  constexpr double rounding = 2e-6;
  return std::abs(left - right) > rounding * std::max(std::min(1.0, 100 * largest), std::abs(left));
}

}  // namespace sbd
