#include "methods/selection/sweep.h"

#include <algorithm>
#include <limits>

#include "device/compaction.h"
#include "sbd/core/error.h"
#include "space/key_table.h"
#include "space/resident_wavefunction.h"

namespace sbd {
namespace {

/// The value of a determinant that is no child. No tally changes it.
constexpr double listed = std::numeric_limits<double>::infinity();

struct RaiseWeight {
  const double* amplitudes;
  double truncation;
  double* weights;

  SBD_HOST_DEVICE void operator()(Index k) const {
    const double c = amplitudes[k];
    if (c * c > truncation && fabs(c) > fabs(weights[k])) weights[k] = c;
  }
};

struct SurveyParent {
  ParentsView parents;
  double bar;
  bool with_slack;
  double* masses;

  SBD_HOST_DEVICE Sums operator()(Index i) const {
    const ExcitationsView& excitations = parents.excitations;
    const double magnitude = fabs(parents.weights[i]);
    const StringPair parent = parents[i];
    Sums sums;
    for (int number = 0; number < excitations.vacancies() && magnitude > 0; ++number) {
      const Vacancy vacancy = excitations.vacancy(parent, number);
      const Filling* first =
          vacancy.first_below(magnitude, with_slack ? bar / excitations.slack(parent, vacancy) : bar);
      sums.first += static_cast<double>(first - vacancy.begin);
      sums.second += magnitude * magnitude * vacancy.tail(first);
    }
    if (masses != nullptr) masses[i] = sums.second;
    return sums;
  }
};

SBD_HOST_DEVICE PackedKey packed(const StringPair& strings, int orbitals) {
  PackedKey key(2 * orbitals);
  key.flip(strings[0], 0);
  key.flip(strings[1], orbitals);
  return key;
}

struct EnterParent {
  ParentsView parents;
  bool even_without_weight;
  HashRange range;
  KeyTableView<double> table;

  SBD_HOST_DEVICE void operator()(Index i) const {
    if (!even_without_weight && parents.weights[i] == 0) return;
    const PackedKey key = packed(parents[i], parents.excitations.orbitals);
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
    PackedKey key = packed(parent, excitations.orbitals);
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

struct PickChild {
  KeyTableView<double> table;
  int orbitals;
  Word* words;
  double* values;

  [[nodiscard]] SBD_HOST_DEVICE bool is_picked(Index slot) const {
    return table.is_used(slot) && *table.value(slot) != listed;
  }
  SBD_HOST_DEVICE void write(Index slot, Index place) const {
    PackedKey::unpack(table.key(slot), orbitals, 2, words + place * 2 * words_for(orbitals));
    values[place] = *table.value(slot);
  }

  /// Counts all keys, and the children among them.
  SBD_HOST_DEVICE Sums operator()(Index slot) const {
    return {table.is_used(slot) ? 1.0 : 0.0, is_picked(slot) ? 1.0 : 0.0};
  }
};

/// Returns the number of keys, with those of the list.
double sweep_range(const Workplace& place, const ParentsView& parents, const SweepRule& rule, HashRange range,
                   double most_keys, Index launches, const std::function<void(Children)>& visit) {
  Device& device = place.device();
  const int orbitals = place.orbitals();
  std::optional<KeyTable<double>> keys;
  place.ranks().run_together([&] { keys.emplace(device, 2 * orbitals, most_keys); });
  const KeyTableView<double> table = keys->view();
  for_each(device, parents.size, EnterParent{parents, rule.spares_list, range, table});
  const int lanes = place.on_gpu() ? 32 : 1;
  for (Index launch = 0; launch < launches; ++launch) {
    place.check_for_stop();
    const Phase phase("excite");
    for_each_task(device, ceil_div(parents.size - launch, launches) * lanes,
                  EnterChildren{parents, rule, range, table, launch, launches, lanes});
  }

  Sums counts;
  Children children;
  place.ranks().run_together([&] {
    const Phase phase("collect");
    counts = sums_of(device, table.slots, PickChild{table, orbitals, nullptr, nullptr});
    if (static_cast<Index>(counts.first) == table.slots) throw Error("the table of excited determinants is full");
    const auto count = static_cast<Index>(counts.second);
    children = {{device, count * 2 * words_for(orbitals)}, {device, count}};
    write_picked(device, table.slots, PickChild{table, orbitals, children.words.data(), children.values.data()});
  });
  keys.reset();
  visit(std::move(children));
  return counts.first;
}

}  // namespace

Parents::Parents(const Workplace& place, SortedExcitations& excitations, const Basis& list)
    : place_(place), list_(list) {
  Device& device = place.device();
  place.ranks().run_together([&] {
    excitations.refer_to(list);
    strings_ = {mirror(device, list.alpha().words()), mirror(device, list.beta().words())};
    determinants_ = mirror(device, list.list());
    weights_ = zeros<double>(device, list.size());
    const int words = words_for(list.orbitals());
    view_ = {excitations.on(device, place.integrals.view()),
             {{{strings_[0].data(), words}, {strings_[1].data(), words}}},
             determinants_.data(),
             weights_.data(),
             list.size()};
  });
}

void Parents::weigh_by(const Wavefunction& state, double truncation) {
  counts_.clear();
  for_each_slab_on(place_.team, state, [&](Index first, const double* slab, Index count) {
    for_each(place_.device(), count, RaiseWeight{slab, truncation, weights_.data() + first});
  });
}

Sums Parents::survey(double bar, bool with_slack, double* masses) const {
  place_.check_for_stop();
  const Phase phase("survey");
  Sums sums = sums_of(place_.device(), view_.size, SurveyParent{view_, bar, with_slack, masses});
  place_.ranks().allreduce({&sums.first, 2}, Reduction::max);
  counts_[{bar, with_slack}] = sums.first;
  return sums;
}

double Parents::count_above(double bar, bool with_slack) const {
  const auto known = counts_.find({bar, with_slack});
  return known != counts_.end() ? known->second : survey(bar, with_slack, nullptr).first;
}

double Parents::weigh_below(double bar, double* masses) const { return survey(bar, false, masses).second; }

// The excitations bound the keys of the first pass. Hash codes are even, so that pass tells how many the rest will
// have.
void sweep_children(const Workplace& place, const Parents& parents, const SweepRule& rule, Index bytes,
                    const std::function<void(Children)>& visit) {
  const ParentsView& view = parents.view();
  const int orbitals = place.orbitals();
  const int* electrons = view.excitations.electrons;
  const double excitations = parents.count_above(rule.cutoff, rule.tally == Tally::largest);
  const double work = excitations + static_cast<double>(view.size) * view.excitations.vacancies() / 4;
  const Index launches =
      std::min(1 + static_cast<Index>(work / tuning::excitations_between_checks(place.on_gpu())), view.size);

  const double bytes_per_key =
      KeyTable<double>::bytes_per_key(2 * orbitals) + sizeof(double) + 2 * sizeof(Word) * words_for(orbitals);
  const double room =
      std::clamp(static_cast<double>(bytes) / bytes_per_key, 1000.0, tuning::most_table_keys(place.on_gpu()));
  double all_keys = std::min(excitations + static_cast<double>(view.size),
                             binomial(orbitals, electrons[0]) * binomial(orbitals, electrons[1]));
  const int ranks = place.ranks().size();
  for (HashRange range{0, 0}; range.end < HashRange::codes;) {
    const auto left = static_cast<double>(HashRange::codes - range.end);
    const double passes = std::ceil(all_keys * left / HashRange::codes / (room * ranks));
    range = {range.end, range.end + static_cast<Index>(std::ceil(left / passes))};
    const HashRange own = range.part(place.ranks().rank(), ranks);
    const double found = place.ranks().reduced(
        sweep_range(place, view, rule, own, all_keys * own.share(), launches, visit), Reduction::sum);
    all_keys = std::min(all_keys, (found + 5 * std::sqrt(found) + 25) / range.share());
  }
}

}  // namespace sbd
