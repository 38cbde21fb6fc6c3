#pragma once

#include <cstdint>
#include <vector>

#include "space/strings/string_view.h"

namespace sbd {

/// D2h has the most irreps among the abelian point groups of molecules.
inline constexpr int max_irreps = 8;

/// Labels of the orbitals under a group Z2 x ... x Z2. The irrep of a product is the XOR of its factors' irreps.
struct PointGroup {
  int irreps = 1;
  std::vector<std::uint8_t> orbital_irreps;

  static PointGroup trivial(int orbitals) { return {1, std::vector<std::uint8_t>(orbitals)}; }

  [[nodiscard]] int irrep_of(const StringView& string) const {
    int irrep = 0;
    for_each_occupied(string, [&](int p) { irrep ^= orbital_irreps[p]; });
    return irrep;
  }

  bool operator==(const PointGroup&) const = default;
};

}  // namespace sbd
