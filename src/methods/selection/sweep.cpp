#include "methods/selection/sweep.h"

#include <algorithm>
#include <limits>

#include "device/kernels.h"

namespace sbd {
namespace {

/// The value of a determinant that is no child. No tally changes it.
constexpr double listed = std::numeric_limits<double>::infinity();

struct EnterParent {
  ParentsView parents;
  bool even_without_weight;
  HashRange range;
  KeyTableView<double> table;

  SBD_HOST_DEVICE void operator()(Index i) const {
    if (!even_without_weight && parents.weights[i] == 0) return;
    const PackedKey key = packed(parents[i][0], parents[i][1], parents.excitations.orbitals);
    if (const Word hash = key.hash(); range.contains(hash)) *table.insert(key, hash) = listed;
  }
};

/// Takes every `stride`-th parent from `first` on, with `lanes` threads for its vacancies.
struct EnterChildren {
  ParentsView parents;
  SweepRule rule;
  HashRange range;
  KeyTableView<double> table;
  Index first;
  Index stride;
  int lanes;

  SBD_HOST_DEVICE void operator()(Index item) const {
    const ExcitationsView& excitations = parents.excitations;
    const Index i = first + item / lanes * stride;
    const double weight = parents.weights[i];
    if (weight == 0) return;
    const StringPair parent = parents[i];
    PackedKey key = packed(parent[0], parent[1], excitations.orbitals);
    for (auto number = static_cast<int>(item % lanes); number < excitations.vacancies(); number += lanes) {
      const Vacancy vacancy = excitations.vacancy(parent, number);
      const double bar = rule.tally == Tally::largest ? rule.cutoff / excitations.slack(parent, vacancy) : rule.cutoff;
      flip(key, vacancy.q, vacancy.s);
      excitations.for_each_above(parent, vacancy, fabs(weight), bar, [&](const Move& move) {
        flip(key, move.p, move.r);
        if (const Word hash = key.hash(); range.contains(hash)) {
          enter(key, hash, rule.tally == Tally::none ? 0 : weight * excitations.element(parent[0], parent[1], move));
        }
        flip(key, move.p, move.r);
      });
      flip(key, vacancy.q, vacancy.s);
    }
  }

  SBD_HOST_DEVICE static void flip(PackedKey& key, int one, int other) {
    key.flip(one);
    if (other != one) key.flip(other);
  }

  SBD_HOST_DEVICE void enter(const PackedKey& key, Word hash, double term) const {
    if (rule.tally == Tally::largest && !(fabs(term) > rule.cutoff)) return;
    double* value = table.insert(key, hash);
    if (rule.tally == Tally::largest) atomic_max(value, fabs(term));
    if (rule.tally == Tally::sum && *value != listed) atomic_add(value, term);
  }
};

/// The keys in a range that this rank's parents lead to. Alone, it can drop those of the list at once.
ScoredKeys sweep_range(const Workplace& place, const ParentsView& parents, const SweepRule& rule, HashRange range,
                       double most_keys, Index launches) {
  Device& device = place.device();
  std::optional<KeyTable<double>> keys;
  place.ranks().run_together([&] { keys.emplace(device, 2 * place.orbitals(), most_keys); });
  const KeyTableView<double> table = keys.value().view();
  for_each(device, parents.size, EnterParent{parents, rule.spares_list, range, table});
  const int lanes = place.on_gpu() ? 32 : 1;
  for (Index launch = 0; launch < launches; ++launch) {
    place.check_for_stop();
    const Phase phase("excite");
    for_each_task(device, ceil_div(std::max<Index>(parents.size - launch, 0), launches) * lanes,
                  EnterChildren{parents, rule, range, table, launch, launches, lanes});
  }
  return entries_of(place.team, place.orbitals(), table,
                    place.ranks().size() == 1 ? Infinite::dropped : Infinite::kept);
}

}  // namespace

// The excitations bound the keys of the first pass. Hash codes are even, so that pass tells how many the rest will
// have.
void sweep_children(const Workplace& place, const Parents& parents, const SweepRule& rule, Index bytes,
                    const std::function<void(ScoredKeys)>& visit) {
  const ParentsView& view = parents.view();
  const int orbitals = place.orbitals();
  const int ranks = place.ranks().size();
  const int* electrons = view.excitations.electrons;
  const double excitations = parents.count_above(rule.cutoff, rule.tally == Tally::largest).most;
  const auto size = static_cast<double>(Parents::most_per_rank(parents.list(), ranks));
  const double work = excitations + size * view.excitations.vacancies() / 4;
  const auto launches =
      static_cast<Index>(std::min(1 + work / tuning::excitations_between_checks(place.on_gpu()), size));

  // Keys that change ranks are sorted for that.
  const double bytes_per_key = (ranks == 1 ? 1 : 1.5) * (KeyTable<double>::bytes_per_key(2 * orbitals) +
                                                         sizeof(double) + 2 * sizeof(Word) * words_for(orbitals));
  const double room =
      std::clamp(static_cast<double>(bytes) / bytes_per_key, 1000.0, tuning::most_table_keys(place.on_gpu()));
  double own_keys = std::min(excitations + size, binomial(orbitals, electrons[0]) * binomial(orbitals, electrons[1]));
  for (HashRange range{0, 0}; range.end < HashRange::codes;) {
    const auto left = static_cast<double>(HashRange::codes - range.end);
    const double passes = std::ceil(own_keys * left / HashRange::codes / room);
    range = {range.end, range.end + static_cast<Index>(std::ceil(left / passes))};
    ScoredKeys children = sweep_range(place, view, rule, range, own_keys * range.share(), launches);
    const auto found = static_cast<double>(most_over(place.ranks(), children.count()));
    own_keys = std::min(own_keys, (found + 5 * std::sqrt(found) + 25) / range.share() + (ranks == 1 ? size : 0));
    if (ranks > 1) {
      const Reduction reduction = rule.tally == Tally::sum ? Reduction::sum : Reduction::max;
      children = merged(place.team, orbitals, std::move(children), reduction, Infinite::dropped);
    }
    visit(std::move(children));
  }
}

}  // namespace sbd
