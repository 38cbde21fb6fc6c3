#pragma once

#include <algorithm>
#include <memory>
#include <optional>

#include "sbd/search/plan.h"
#include "search/penalty.h"

namespace sbd {

/// Which states are wanted, and how hard to look for them.
struct SearchRequest {
  int roots = 1;
  bool one_sector = false;     ///< That of the first hint, or without any, the most promising.
  bool dense_shortcut = true;  ///< Small sectors get a more thorough search.
  bool trusts_hints = false;   ///< They are near the lowest states, so no guard against a lower one is needed.
  bool has_budget = false;     ///< Of products, which guards would use up.
  std::int64_t seed = 0;

  /// The roots that a sector needs room for: a hint may be an excited state, so each is followed beside the others.
  [[nodiscard]] int followed(Index hints) const { return roots + static_cast<int>(std::min<Index>(hints, roots)); }
};

/// An eigenproblem that is ready to be solved.
struct SearchTask {
  Model& model;
  const Team& team;
  SearchRequest request;
  const Plan& plan;  ///< For its tolerance, search space, precision and graphs.
  std::optional<Penalty> penalty{};

  /// This rank's part of the longest sector.
  [[nodiscard]] Index longest_vector() const {
    Index longest = 0;
    for (int sector = 0; sector < model.sectors(); ++sector) longest = std::max(longest, model.length(sector));
    return longest;
  }

  /// Whether the penalty has locked a state of the sector.
  [[nodiscard]] bool has_locked(int sector) const {
    return penalty && std::ranges::count(penalty->locked, sector, &Eigenpair::sector) > 0;
  }

  /// The operator whose eigenvalues are sought. Collective only in that all ranks fail together.
  [[nodiscard]] std::unique_ptr<Operator> make_operator(int sector) const {
    std::unique_ptr<Operator> made;
    team.host()->run_together([&] {
      made =
          penalty ? std::make_unique<PenalizedHamiltonian>(team, model, sector, *penalty) : model.make_operator(sector);
    });
    return made;
  }
};

}  // namespace sbd
