#pragma once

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
  std::optional<SpinPenalty> penalty;
  bool trusts_starts = false;  ///< They are near the lowest states, so no guard against a lower one is needed.

  /// The operator whose eigenvalues are sought. Collective only in that all ranks fail together.
  [[nodiscard]] std::unique_ptr<Operator> make_operator(const Sector& sector) const {
    std::unique_ptr<Operator> made;
    team.host()->run_together([&] {
      made = penalty ? penalized_hamiltonian(team.device(), subspace, sector, *penalty) : subspace.hamiltonian(sector);
    });
    return made;
  }
};

}  // namespace sbd
