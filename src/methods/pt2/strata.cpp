// Terms of like importance form a stratum, in random order. Each round takes the next ones of every stratum. Those of
// earlier rounds count as they are, and the last round's stand for all the rest. So the sizes of a round depend only on
// terms that are not part of its sample, and bring no bias.
#include "methods/pt2/strata.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

namespace sbd {
namespace {

constexpr Index least_sample = 16;

/// A stratum spans a factor of 2 in importance. Those that hardly matter span more.
int level_of(double importance, double largest) {
  constexpr int fine = 20;
  constexpr int last = 50;
  const int halvings = importance > 0 ? std::min(std::ilogb(largest / importance), last) : last;
  return halvings < fine ? halvings : halvings - (halvings - fine) % 3;
}

struct Stratum {
  std::vector<Index> members;
  int family = 0;
  double importance = 0;  ///< The mean, as of the next.
  double cost = 0;
  std::vector<Sums> terms{};
  Index settled = 0;    ///< The terms before the last round.
  Sums least_spread{};  ///< What the neighbouring strata suggest.

  [[nodiscard]] Index left() const { return std::ssize(members) - std::ssize(terms); }

  [[nodiscard]] double sum(double Sums::*which, Index begin, Index end) const {
    return std::transform_reduce(terms.begin() + begin, terms.begin() + end, 0.0, std::plus{}, std::mem_fn(which));
  }
  [[nodiscard]] double mean(double Sums::*which) const { return sum(which, 0, std::ssize(terms)) / std::ssize(terms); }

  /// Of one term, from those of all rounds.
  [[nodiscard]] double spread(double Sums::*which) const {
    double squares = 0;
    for (const double center = mean(which); const Sums& term : terms) squares += std::pow(term.*which - center, 2);
    return std::max(std::sqrt(squares / std::max<Index>(std::ssize(terms) - 1, 1)), least_spread.*which);
  }

  /// The estimate of the whole sum, and its variance.
  [[nodiscard]] std::array<double, 2> estimate(double Sums::*which) const {
    if (left() == 0) return {sum(which, 0, std::ssize(terms)), 0};
    const auto drawn = static_cast<double>(std::ssize(terms) - settled);
    const double pool = drawn + static_cast<double>(left());
    return {sum(which, 0, settled) + pool / drawn * sum(which, settled, std::ssize(terms)),
            pool * static_cast<double>(left()) / drawn * std::pow(spread(which), 2)};
  }
};

std::vector<Stratum> stratify(std::span<const Prospect> prospects, std::uint64_t seed) {
  std::map<int, double> largest;
  for (const Prospect& term : prospects) largest[term.family] = std::max(largest[term.family], term.importance);
  std::map<std::pair<int, int>, Stratum> by_level;
  for (Index i = 0; i < std::ssize(prospects); ++i) {
    const auto [family, importance, cost] = prospects[i];
    Stratum& stratum = by_level[{family, level_of(importance, largest[family])}];
    stratum.members.push_back(i);
    stratum.family = family;
    stratum.importance += (importance - stratum.importance) / std::ssize(stratum.members);
    stratum.cost += (cost - stratum.cost) / std::ssize(stratum.members);
  }
  std::vector<Stratum> strata;
  for (auto& [level, stratum] : by_level) {
    std::vector<Index>& members = stratum.members;
    for (Index k = std::ssize(members) - 1; k > 0; --k) {
      std::swap(members[k], members[scrambled_bits(seed + members[k] + (k << 32)) % (k + 1)]);
    }
    strata.push_back(std::move(stratum));
  }
  return strata;
}

/// A few terms may miss the large ones of a stratum, and would then understate both its sum and its error. So none is
/// taken to be more even, for its importance, than it is together with its neighbours.
void pool_spreads(std::vector<Stratum>& strata) {
  constexpr Index reach = 1;
  for (Stratum& stratum : strata) stratum.least_spread = {};
  std::vector<Sums> pooled(strata.size());
  for (Index k = 0; k < std::ssize(strata); ++k) {
    double count = 0;
    for (Index j = std::max<Index>(k - reach, 0); j <= k + reach && j < std::ssize(strata); ++j) {
      if (strata[j].family != strata[k].family || strata[j].importance == 0) continue;
      const auto weight = static_cast<double>(strata[j].terms.size());
      const double scale = weight * std::pow(strata[k].importance / strata[j].importance, 2);
      pooled[k] +=
          {scale * std::pow(strata[j].spread(&Sums::first), 2), scale * std::pow(strata[j].spread(&Sums::second), 2)};
      count += weight;
    }
    pooled[k] = {std::sqrt(pooled[k].first / (count + 1)), std::sqrt(pooled[k].second / (count + 1))};
  }
  for (std::size_t k = 0; k < strata.size(); ++k) strata[k].least_spread = pooled[k];
}

/// Neyman's sizes of the next samples, n = factor x left x spread / sqrt(cost), with the least factor that reaches the
/// error.
std::vector<Index> allocate(const std::vector<Stratum>& strata, double error) {
  std::vector<double> spreads;
  for (const Stratum& stratum : strata) {
    spreads.push_back(stratum.spread(&Sums::first));
  }
  std::vector<Index> sizes(strata.size());
  for (double factor = 1e-3 / error;; factor *= 1.2) {
    double variance = 0;
    for (std::size_t k = 0; k < strata.size(); ++k) {
      const auto left = static_cast<double>(strata[k].left());
      const double wanted = std::max<double>(factor * left * spreads[k] / std::sqrt(strata[k].cost), least_sample);
      sizes[k] = static_cast<Index>(wanted < 0.7 * left ? wanted : left);
      if (left > 0) variance += left * (left - sizes[k]) / sizes[k] * spreads[k] * spreads[k];
    }
    if (!(variance > error * error)) return sizes;
  }
}

void draw(std::vector<Stratum>& strata, std::span<const Index> sizes, const TermMaker& make_terms) {
  std::vector<Index> numbers;
  for (std::size_t k = 0; k < strata.size(); ++k) {
    strata[k].settled = std::ssize(strata[k].terms);
    std::ranges::copy(std::span(strata[k].members).subspan(strata[k].settled, sizes[k]), std::back_inserter(numbers));
  }
  std::ranges::sort(numbers);
  const std::vector<Sums> terms = make_terms(numbers);
  for (std::size_t k = 0; k < strata.size(); ++k) {
    for (const Index member : std::span(strata[k].members).subspan(strata[k].settled, sizes[k])) {
      strata[k].terms.push_back(terms[std::ranges::lower_bound(numbers, member) - numbers.begin()]);
    }
  }
  pool_spreads(strata);
}

Pt2 total_of(const std::vector<Stratum>& strata) {
  Pt2 total;
  for (const Stratum& stratum : strata) {
    const auto [correction, of_correction] = stratum.estimate(&Sums::first);
    const auto [variance, of_variance] = stratum.estimate(&Sums::second);
    total = {total.correction + correction, std::hypot(total.error, std::sqrt(of_correction)),
             total.variance + variance, std::hypot(total.variance_error, std::sqrt(of_variance))};
  }
  return total;
}

}  // namespace

Pt2 sum_by_strata(std::span<const Prospect> prospects, const TermMaker& make_terms, double error, std::uint64_t seed) {
  if (error == 0) {
    std::vector<Index> all(prospects.size());
    std::iota(all.begin(), all.end(), 0);
    Pt2 total;
    for (const auto [correction, variance] : make_terms(all)) {
      total.correction += correction;
      total.variance += variance;
    }
    return total;
  }
  std::vector<Stratum> strata = stratify(prospects, scrambled_bits(seed));
  std::vector<Index> pilot;
  for (const Stratum& stratum : strata) pilot.push_back(std::min(stratum.left(), least_sample));
  draw(strata, pilot, make_terms);
  while (true) {
    draw(strata, allocate(strata, 0.8 * error), make_terms);
    if (const Pt2 total = total_of(strata); !(total.error > error)) return total;
  }
}

}  // namespace sbd
