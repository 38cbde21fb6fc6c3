#pragma once

#include <algorithm>
#include <memory>
#include <optional>

#include "sbd/hamiltonian/subspace.h"
#include "sbd/solver/options.h"
#include "sbd/solver/spin_penalty.h"

namespace sbd {

/// An eigenproblem that is ready to be solved.
struct Problem {
  const Integrals& integrals;
  const Basis& basis;
  const PointGroup& group;
  const Options& options;
  const Plan& plan;
  const Team& team;
  Subspace& subspace;
  double energy_unit;
  std::optional<SpinPenalty> penalty{};
  bool trusts_starts = false;  ///< They are near the lowest states, so no guard against a lower one is needed.

  /// This rank's part of the longest sector.
  [[nodiscard]] Index longest_vector() const {
    Index longest = 0;
    for (const Sector& sector : subspace.sectors()) longest = std::max(longest, subspace.layout(sector)->size());
    return longest;
  }

  /// Whether a spin penalty has locked a state of the sector.
  [[nodiscard]] bool has_locked(const Sector& sector) const {
    return penalty && std::ranges::count(penalty->locked, sector, &Eigenpair::sector) > 0;
  }

  /// The operator whose eigenvalues are sought. Collective only in that all ranks fail together.
  [[nodiscard]] std::unique_ptr<Operator> make_operator(const Sector& sector) const {
    std::unique_ptr<Operator> made;
    team.host()->run_together([&] {
      made = penalty ? std::make_unique<PenalizedHamiltonian>(team, subspace, sector, *penalty)
                     : subspace.hamiltonian(sector);
    });
    return made;
  }
};

}  // namespace sbd
