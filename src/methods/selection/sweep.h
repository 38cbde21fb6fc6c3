// The determinants that H leads to from a list, each once. Selection and PT2 differ only in what they tally for each.
#pragma once

#include <functional>

#include "methods/selection/parents.h"
#include "methods/selection/scored_keys.h"

namespace sbd {

enum class Tally : std::uint8_t {
  largest,  ///< Of |H_DJ w_J|, where that is above the cutoff.
  sum,      ///< Of H_DJ w_J, where size x |w_J| is above the cutoff.
  none,     ///< The same determinants, without a value.
};

struct SweepRule {
  Tally tally;
  double cutoff;
  bool spares_list = true;  ///< Otherwise those of its determinants that have no weight may be children.
};

/// Calls visit() equally often on every rank, with children that no other call or rank gets. It takes at most `bytes`,
/// and makes more passes over the excitations if those are few. Collective.
void sweep_children(const Workplace& place, const Parents& parents, const SweepRule& rule, Index bytes,
                    const std::function<void(ScoredKeys)>& visit);

}  // namespace sbd
