#include "methods/selection/children.h"

#include <algorithm>
#include <cmath>

#include "methods/selection/lists.h"

namespace sbd {
namespace {

/// A cutoff from `least` up at which there are roughly so many excitations, or `least` if it has not far more.
double cutoff_for_count(const Workplace& place, const Parents& parents, double least, double excitations) {
  if (parents.count_above(least, true) < 3 * excitations) return least;
  double low = std::max(least, 1e-14 * place.unit);
  for (double high = 10 * place.unit; high > 1.5 * low;) {
    const double middle = std::sqrt(low * high);
    (parents.count_above(middle, true) > excitations ? low : high) = middle;
  }
  return low;
}

}  // namespace

// Where far more children pass the cutoff than are wanted, a higher one finds the same best ones at less cost.
BestKeys best_children(const Workplace& place, const Parents& parents, const SweepRule& rule, Index most) {
  const int width = key_width(place.orbitals());
  for (double excitations = 16 * (static_cast<double>(parents.list().size()) + static_cast<double>(most)) + 1e4;;
       excitations *= 4) {
    SweepRule trial = rule;
    trial.cutoff = cutoff_for_count(place, parents, rule.cutoff, excitations);
    BestKeys best(width, most);
    const Index bytes = place.bytes_beside(Parents::bytes(parents.list()), "the expansion of this list") / 4;
    sweep_children(place, parents, trial, bytes, [&](const Children& children) {
      place.ranks().run_together([&] {
        const Phase phase("rank children");
        const std::vector<Word> words = download(place.device(), children.words, children.count * width);
        const std::vector<double> scores = download(place.device(), children.values, children.count);
        for (Index k = 0; k < children.count; ++k) best.offer(&words[k * width], scores[k]);
      });
    });
    best.gather(place.ranks());
    if (trial.cutoff == rule.cutoff || std::ssize(best.scores()) == most) return best;
  }
}

}  // namespace sbd
