#include "methods/selection/parents.h"

#include <algorithm>

#include "device/compaction.h"
#include "space/lists/keys.h"
#include "space/lists/own_part.h"
#include "space/resident_wavefunction.h"

namespace sbd {
namespace {

Index block_of(const Basis& list) { return std::max<Index>(list.size() >> 16, 32); }

struct TakeParent {
  BlockDeal deal;
  Index first;
  const Determinant* slab;
  Determinant* determinants;

  SBD_HOST_DEVICE void operator()(Index k) const {
    if (const Index place = deal.place_of(first + k); place >= 0) determinants[place] = slab[k];
  }
};

struct RaiseWeight {
  BlockDeal deal;
  Index first;
  const double* amplitudes;
  double truncation;
  double* weights;

  SBD_HOST_DEVICE void operator()(Index k) const {
    const Index place = deal.place_of(first + k);
    const double c = amplitudes[k];
    if (place >= 0 && c * c > truncation && fabs(c) > fabs(weights[place])) weights[place] = c;
  }
};

struct PickParent {
  ParentsView parents;
  Word* keys;

  [[nodiscard]] SBD_HOST_DEVICE bool is_picked(Index i) const { return parents.weights[i] != 0; }
  SBD_HOST_DEVICE void write(Index i, Index place) const { write_key(parents[i][0], parents[i][1], place, keys); }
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

/// Whole turns, and what is left for the rank of the last.
Index share_of_rank(Index size, const BlockDeal& deal) {
  const Index turn = deal.block * deal.ranks;
  return size / turn * deal.block + std::clamp<Index>(size % turn - deal.rank * deal.block, 0, deal.block);
}

}  // namespace

Parents::Parents(const Workplace& place, SortedExcitations& excitations, const Basis& list)
    : place_(place), list_(list) {
  Device& device = place.device();
  const BlockDeal deal{block_of(list), place.ranks().rank(), place.ranks().size()};
  const Index size = share_of_rank(list.size(), deal);
  const bool takes_all = deal.ranks == 1 && !list.is_sharded();
  excitations.refer_to(list);
  place.ranks().run_together([&] {
    strings_ = {mirror(device, list.alpha().words()), mirror(device, list.beta().words())};
    determinants_ = takes_all ? mirror(device, list.list()) : Buffer<Determinant>(device, size);
    weights_ = zeros<double>(device, size);
    const int words = words_for(list.orbitals());
    view_ = {excitations.on(device, place.integrals.view()),
             {{{strings_[0].data(), words}, {strings_[1].data(), words}}},
             determinants_.data(),
             weights_.data(),
             size,
             deal};
  });
  for (Index first = 0; first < list.size() && !takes_all; first += Wavefunction::slab_size) {
    const Index count = std::min(Wavefunction::slab_size, list.size() - first);
    for_each(device, count,
             TakeParent{deal, first, mirror_slab(device, list, first, count).data(), determinants_.data()});
  }
}

Index Parents::most_per_rank(const Basis& list, int ranks) {
  return share_of_rank(list.size(), {block_of(list), 0, ranks});
}

double Parents::bytes(const Basis& list, int ranks) {
  return static_cast<double>(list.bytes(ranks) + 2 * most_per_rank(list, ranks) * sizeof(double));
}

void Parents::weigh_by(const Wavefunction& state, double truncation) {
  counts_.clear();
  for_each_slab_on(place_.team, state, [&](Index first, const double* slab, Index count) {
    for_each(place_.device(), count, RaiseWeight{view_.deal, first, slab, truncation, weights_.data()});
  });
}

Buffer<Word> Parents::weighty_keys() const {
  Device& device = place_.device();
  Buffer<Word> keys;
  place_.ranks().run_together([&] {
    keys = {device, count_picked(device, view_.size, PickParent{view_, nullptr}) * key_width(list_.orbitals())};
    write_picked(device, view_.size, PickParent{view_, keys.data()});
  });
  return keys;
}

double Parents::survey(double bar, bool with_slack, double* masses) const {
  place_.check_for_stop();
  const Phase phase("survey");
  Sums sums = sums_of(place_.device(), view_.size, SurveyParent{view_, bar, with_slack, masses});
  const double most = place_.ranks().reduced(sums.first, Reduction::max);
  place_.ranks().allreduce({&sums.first, 2}, Reduction::sum);
  counts_[{bar, with_slack}] = {sums.first, most};
  return sums.second;
}

Parents::Count Parents::count_above(double bar, bool with_slack) const {
  if (!counts_.contains({bar, with_slack})) survey(bar, with_slack, nullptr);
  return counts_.at({bar, with_slack});
}

double Parents::weigh_below(double bar, double* masses) const { return survey(bar, false, masses); }

}  // namespace sbd
