#pragma once

#include <cstdint>

#ifdef __CUDACC__
#define SBD_HOST_DEVICE __host__ __device__
#else
#define SBD_HOST_DEVICE
#endif

namespace sbd {

/// Sizes of, and offsets into, anything that grows with the number of determinants.
using Index = std::int64_t;

enum class Spin : std::uint8_t { alpha, beta };

inline constexpr int max_orbitals = 256;
inline constexpr Index max_strings = Index{1} << 24;           ///< Per spin.
inline constexpr Index max_complete_strings = Index{1} << 20;  ///< Per spin, for full CI.
inline constexpr int max_roots = 64;

SBD_HOST_DEVICE constexpr Index ceil_div(Index value, Index divisor) { return (value + divisor - 1) / divisor; }
SBD_HOST_DEVICE constexpr Index round_up(Index value, Index multiple) { return ceil_div(value, multiple) * multiple; }

/// The number of strings of k electrons in n orbitals.
constexpr double binomial(int n, int k) {
  double count = k > n ? 0 : 1;
  for (int i = 1; i <= k && i <= n; ++i) count = count * (n - k + i) / i;
  return count;
}

/// Position of the unordered orbital pair {p, q} in a packed lower triangle.
SBD_HOST_DEVICE constexpr int pair_index(int p, int q) { return p > q ? p * (p + 1) / 2 + q : q * (q + 1) / 2 + p; }
SBD_HOST_DEVICE constexpr int pair_count(int orbitals) { return orbitals * (orbitals + 1) / 2; }

}  // namespace sbd
