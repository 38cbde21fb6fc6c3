#pragma once

#include <cstdint>
#include <vector>

#include "sbd/chemistry/slater_condon.h"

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
};

/// Finds the symmetry in the integrals themselves. Those that violate it have a 2-norm of at most `negligible`.
PointGroup find_point_group(const Integrals& integrals, double negligible);

}  // namespace sbd
