#include "methods/selection/children.h"

#include <algorithm>
#include <cmath>

namespace sbd {
namespace {

/// A cutoff from `least` up at which there are roughly so many excitations, or `least` if it has not far more.
double cutoff_for_count(const Workplace& place, const Parents& parents, double least, double excitations) {
  if (parents.count_above(least, true).all < 3 * excitations) return least;
  double low = std::max(least, 1e-14 * place.unit);
  for (double high = 10 * place.unit; high > 1.5 * low;) {
    const double middle = std::sqrt(low * high);
    (parents.count_above(middle, true).all > excitations ? low : high) = middle;
  }
  return low;
}

}  // namespace

// Where far more children pass the cutoff than are wanted, a higher one finds the same best ones at less cost.
ScoredKeys best_children(const Workplace& place, const Parents& parents, const SweepRule& rule, Index most) {
  const Index bytes =
      place.bytes_beside(Parents::bytes(parents.list(), place.ranks().size()), "the expansion of this list") / 4;
  for (double excitations = 16 * (static_cast<double>(parents.list().size()) + static_cast<double>(most)) + 1e4;;
       excitations *= 4) {
    SweepRule trial = rule;
    trial.cutoff = cutoff_for_count(place, parents, rule.cutoff, excitations);
    ScoredKeys best;
    Index found = 0;
    sweep_children(place, parents, trial, bytes, [&](ScoredKeys more) {
      found += more.count();
      append(place.team, best, std::move(more));
      if (sum_over(place.ranks(), best.count()) > most) keep_best(place.team, place.orbitals(), best, most);
    });
    if (trial.cutoff == rule.cutoff || sum_over(place.ranks(), found) >= most) return best;
  }
}

Index room_for_children(const Workplace& place, Index parents) {
  const Index per_parent = 64 + Index{32} * words_for(place.orbitals());
  return std::max<Index>(place.bytes * place.ranks().size() - parents * per_parent, 0) / (2 * per_parent);
}

}  // namespace sbd
