// The exact sums take r = H c from a sweep over all excitations.
//
// Otherwise a bar divides the determinants D outside the list. With x_DJ = size x |c_J|, those that have an x above it
// are all found by a sweep. The rest are sampled: a pair (J, D) is drawn with the probability x_DJ^2 / Z, so D is with
// sum_J x_DJ^2 / Z. For both kinds, a search for all parents of D gives r_D exactly, and that probability with it. A
// term over its probability is then of the order of Z / gap for every D, so the samples have no long tail.
#include "methods/pt2/list_pt2.h"

#include <algorithm>
#include <limits>

#include "device/kernels.h"
#include "methods/pt2/pedigree.h"
#include "sbd/core/error.h"

namespace sbd {
namespace {

SBD_HOST_DEVICE Sums term_of(const SecondOrder& terms, const ExcitationsView& excitations, const Word* child,
                             double r) {
  const StringTable strings{child, words_for(excitations.orbitals)};
  return r == 0 ? Sums{} : terms(r, excitations.integrals.diagonal(strings[0], strings[1]), strings[0], strings[1]);
}

struct SummedTerm {
  SecondOrder terms;
  ExcitationsView excitations;
  const Word* children;
  const double* r;

  SBD_HOST_DEVICE Sums operator()(Index k) const {
    return term_of(terms, excitations, children + k * 2 * words_for(excitations.orbitals), r[k]);
  }
};

/// The bar falls in such steps.
constexpr double bar_ratio = 2.5;

/// All over the determinant's probability, if it was drawn.
struct Finding {
  Sums term;
  double near_bar = 0;  ///< 1 if it would lie above the next bar.
};

/// Gives the terms of children, which have been drawn if `mass` is not 0.
struct SearchChild {
  SecondOrder terms;
  PedigreeSearch search;
  double bar;
  double mass;  ///< Z.
  const Word* children;
  Finding* found;

  template <int Count>
  SBD_HOST_DEVICE void operator()(Index k, Lanes<Count> lanes) const {
    const ExcitationsView& excitations = search.parents.excitations;
    const int words = words_for(excitations.orbitals);
    const Word* child = children + k * 2 * words;
    Word electrons = 0;
    for (int i = 0; i < 2 * words; ++i) electrons |= child[i];
    const Pedigree pedigree = electrons == 0 ? Pedigree{} : search({child, words}, lanes);
    if (lanes.index > 0) return;
    found[k] = {};
    if (pedigree.r == 0 || (mass > 0 && pedigree.largest > bar)) return;
    const Sums term = term_of(terms, excitations, child, pedigree.r);
    const double weight = mass > 0 ? mass / pedigree.mass : 1;
    found[k] = {{weight * term.first, weight * term.second}, pedigree.largest > bar / bar_ratio ? weight : 0};
  }
};

/// Writes the children of the draws from `first` on. One that misses the outside of the list is left without electrons.
struct DrawChild {
  PedigreeSearch search;
  double bar;
  const Index* tickets;  ///< Cumulative, in proportion to each parent's part of Z.
  std::uint64_t first;
  Word* children;

  SBD_HOST_DEVICE void operator()(Index k) const {
    const int words = words_for(search.parents.excitations.orbitals);
    Word* child = children + k * 2 * words;
    if (draw(3 * (first + k), child) && !search.is_listed({child, words})) return;
    for (int i = 0; i < 2 * words; ++i) child[i] = 0;
  }

  /// False if the excitation leads to an occupied orbital.
  SBD_HOST_DEVICE bool draw(std::uint64_t counter, Word* child) const {
    const ParentsView& parents = search.parents;
    const ExcitationsView& excitations = parents.excitations;
    const auto ticket = static_cast<Index>(scrambled(counter) * static_cast<double>(tickets[parents.size - 1]));
    const Index i = first_without(Index{0}, parents.size - 1, [&](Index k) { return tickets[k] <= ticket; });
    const StringPair parent = parents[i];
    const double magnitude = fabs(parents.weights[i]);

    // Each vacancy replaces the choice so far with the probability of its share of the mass so far.
    Vacancy chosen{};
    double so_far = 0;
    for (int number = 0; number < excitations.vacancies(); ++number) {
      Vacancy vacancy = excitations.vacancy(parent, number);
      vacancy.begin = vacancy.first_below(magnitude, bar);
      const double tail = vacancy.tail(vacancy.begin);
      so_far += tail;
      if (scrambled(scrambled_bits(counter + 1) + number) * so_far < tail) chosen = vacancy;
    }
    if (so_far == 0) return false;
    const double rest = scrambled(counter + 2) * chosen.begin->tail;
    const Filling& filling =
        first_without(chosen.begin + 1, chosen.end, [&](const Filling* next) { return next->tail > rest; })[-1];
    if (!excitations.is_free(parent, chosen, filling)) return false;
    excitations.write_child(parent, excitations.move(chosen, filling), child);
    return true;
  }
};

struct IssueTickets {
  const double* masses;
  double scale;
  Index* tickets;
  SBD_HOST_DEVICE void operator()(Index i) const { tickets[i] = static_cast<Index>(ceil(masses[i] * scale)); }
};

struct Power {
  const Finding* found;
  int exponent;  ///< 0 counts the terms that are not 0, and those near the bar.

  SBD_HOST_DEVICE Sums operator()(Index k) const {
    const auto [first, second] = found[k].term;
    if (exponent == 0) return {second > 0 ? 1.0 : 0.0, found[k].near_bar};
    return exponent == 1 ? found[k].term : Sums{first * first, second * second};
  }
};

/// The sums of each Power over some terms.
struct Moments {
  std::array<Sums, 3> powers{};
  double count = 0;

  [[nodiscard]] double mean(double Sums::*which) const { return powers[1].*which / count; }
  [[nodiscard]] double variance(double Sums::*which) const {
    return std::max(powers[2].*which / count - std::pow(mean(which), 2), 0.0);
  }
  void add_up(const Communicator& ranks) { ranks.allreduce({&powers[0].first, 2 * powers.size()}, Reduction::sum); }
};

Pt2 exact_sums(const Workplace& place, const Parents& parents, const SecondOrder& terms, Index bytes) {
  const Buffer<double> totals = zeros<double>(place.device(), 2);
  sweep_children(place, parents, {Tally::sum, 0}, bytes, [&](const Children& children) {
    add_sums(place.device(), children.count(),
             SummedTerm{terms, parents.view().excitations, children.words.data(), children.values.data()},
             totals.data());
  });
  std::vector<double> sums = download(place.device(), totals);
  place.ranks().allreduce(sums, Reduction::sum);
  return {.correction = sums[0], .variance = sums[1]};
}

class Sampler {
 public:
  static double bytes(const Basis& list) {
    return Lines::bytes(list, list.size()) +
           StringNumbers::bytes(list.alpha().size() + list.beta().size(), list.orbitals()) +
           static_cast<double>(5 * list.size() * sizeof(double));
  }

  Sampler(const Workplace& place, const Parents& parents, const Pt2Request& request, Index bytes)
      : place_(place), parents_(parents), request_(request), bytes_(bytes) {
    const Phase phase("lines");
    Device& device = place.device();
    const Basis& list = parents.list();
    place.ranks().run_together([&] {
      for (int side = 0; side < 2; ++side) {
        const auto spin = static_cast<Spin>(side);
        lines_.emplace_back(device, list, parents.view().strings, spin, list.list(), 0);
        numbers_.emplace_back(device, parents.view().strings[side], list.strings(spin).size(), list.orbitals());
      }
      masses_ = {device, list.size()};
      tickets_ = {device, list.size()};
      const Index width = Index{2} * words_for(list.orbitals());
      const Index room = bytes / 4 / static_cast<Index>(sizeof(Finding) + width * sizeof(Word));
      found_ = {device, std::clamp<Index>(room, 1024, tuning::searches_between_checks(place.on_gpu()))};
      drawn_children_ = {device, found_.size() * width};
    });
    search_ = {parents.view(), {numbers_[0].view(), numbers_[1].view()}, {lines_[0].view(), lines_[1].view()}};
  }

  /// Nothing, if the exact sums of so many excitations would be quicker. A lower bar leaves less to sample, and more to
  /// be searched one by one.
  std::optional<Pt2> estimate(double all_excitations) {
    const auto size = static_cast<double>(parents_.list().size());
    double above = 0;  // The determinants outside the list that lowering the bar has put above it.
    for (double bar = 0.3 * place_.unit / std::sqrt(size + 1000);; bar /= bar_ratio) {
      lower_bar_to(bar);
      if (parents_.count_above(bar, false) > 0.5 * all_excitations) return std::nullopt;
      if (mass_ == 0) return sum_both_kinds(0);
      const Moments pilot = sample(pilot_draws);
      const double draws = draws_needed(pilot);
      if (!std::isfinite(draws)) return std::nullopt;  // A denominator is 0.
      const double searches = draws * (pilot.powers[0].first / pilot.count + tuning::searches_per_draw);
      const double near_bar = pilot.powers[0].second / pilot.count;
      if (searches > 1.5 * near_bar + tuning::searches_per_surveyed * size + 2 * pilot_draws) {
        above += near_bar;
      } else if (tuning::search_cost * (searches + above) > all_excitations && !request_.must_sample) {
        return std::nullopt;
      } else {
        return sum_both_kinds(static_cast<Index>(draws));
      }
    }
  }

 private:
  static constexpr Index pilot_draws = 4096;

  void lower_bar_to(double bar) {
    const double mass = parents_.weigh_below(bar, masses_.data());
    bar_ = bar;
    mass_ = mass;
    for_each(place_.device(), tickets_.size(),
             IssueTickets{masses_.data(), mass > 0 ? 0x1p60 / mass : 0, tickets_.data()});
    place_.device().accumulate(tickets_.data(), tickets_.size());
  }

  /// A sample may have met too few determinants outside the list to show their spread, so one typical term is added.
  [[nodiscard]] double variance_of_a_draw(const Moments& sample) const {
    return sample.variance(&Sums::first) + std::pow(mass_ / place_.unit, 2) / sample.count;
  }

  /// They must also hit often enough for their mean to be normal.
  [[nodiscard]] double draws_needed(const Moments& sample) const {
    constexpr double least_hits = 1000;
    return std::max(1.3 * variance_of_a_draw(sample) / std::pow(request_.error, 2),
                    least_hits * sample.count / (sample.powers[0].first + 1));
  }

  /// Adds the terms from `first` up to `end`: of the children or, without any, of the draws. All ranks make as many
  /// calls of check_for_stop() as the one with `most`.
  void add_terms(const Children* children, Index first, Index end, Index most, Moments& moments) {
    const Phase phase("search parents");
    for (Index done = 0; done < most; done += found_.size(), first += found_.size()) {
      place_.check_for_stop();
      const Index count = std::min(end - first, found_.size());
      if (count <= 0) continue;
      SearchChild kernel{request_.terms, search_, bar_, mass_, drawn_children_.data(), found_.data()};
      if (children != nullptr) {
        kernel.mass = 0;
        kernel.children = children->words.data() + first * 2 * words_for(place_.orbitals());
      } else {
        for_each_task(
            place_.device(), count,
            DrawChild{search_, bar_, tickets_.data(), scrambled_bits(request_.seed) + first, drawn_children_.data()});
      }
      for_each_in_lanes<32>(place_.device(), count, kernel);
      for (int exponent = 0; exponent < 3; ++exponent) {
        moments.powers[exponent] += sums_of(place_.device(), count, Power{found_.data(), exponent});
      }
    }
  }

  /// The next draws, whose numbers decide them. So they are the same for any ranks and back end.
  Moments sample(Index draws) {
    const Communicator& ranks = place_.ranks();
    Moments moments{.count = static_cast<double>(draws)};
    const auto start_of = [&](int rank) { return drawn_ + draws * rank / ranks.size(); };
    add_terms(nullptr, start_of(ranks.rank()), start_of(ranks.rank() + 1), ceil_div(draws, ranks.size()), moments);
    drawn_ += draws;
    moments.add_up(ranks);
    return moments;
  }

  Pt2 sum_both_kinds(Index draws) {
    Moments large;
    sweep_children(place_, parents_, {Tally::none, bar_}, bytes_ / 2, [&](const Children& children) {
      const double most = place_.ranks().reduced(static_cast<double>(children.count()), Reduction::max);
      add_terms(&children, 0, children.count(), static_cast<Index>(most), large);
    });
    large.add_up(place_.ranks());
    Pt2 sums{.correction = large.powers[1].first, .variance = large.powers[1].second};
    if (draws == 0) return sums;

    Moments small = sample(draws);
    while (variance_of_a_draw(small) / small.count > std::pow(request_.error, 2)) {
      const Moments more = sample(static_cast<Index>(std::min(draws_needed(small) - small.count, 4 * small.count)) + 1);
      small.count += more.count;
      for (int k = 0; k < 3; ++k) small.powers[k] += more.powers[k];
    }
    return {sums.correction + small.mean(&Sums::first), std::sqrt(variance_of_a_draw(small) / small.count),
            sums.variance + small.mean(&Sums::second), std::sqrt(small.variance(&Sums::second) / small.count)};
  }

  const Workplace& place_;
  const Parents& parents_;
  const Pt2Request& request_;
  Index bytes_;
  std::vector<Lines> lines_;
  std::vector<StringNumbers> numbers_;
  Buffer<double> masses_;
  Buffer<Index> tickets_;
  Buffer<Finding> found_;
  Buffer<Word> drawn_children_;
  PedigreeSearch search_{};
  double bar_ = 0;
  double mass_ = 0;
  Index drawn_ = 0;
};

}  // namespace

Pt2 list_pt2(const Workplace& place, SortedExcitations& excitations, const Wavefunction& state,
             const Pt2Request& request) {
  const Basis& list = state.basis();
  const Index bytes = place.bytes_beside(Parents::bytes(list), "PT2 of this list");
  Parents parents(place, excitations, list);
  parents.weigh_by(state);
  const auto bytes_to_sample = static_cast<Index>(Sampler::bytes(list));
  if (request.error > 0 && bytes_to_sample < bytes && list.size() <= std::numeric_limits<int>::max()) {
    const double all = excitations.per_determinant() * static_cast<double>(list.size());
    if (all > tuning::exact_pt2_excitations(place.on_gpu()) || (request.must_sample && all > 0)) {
      if (const std::optional<Pt2> sums = Sampler(place, parents, request, bytes - bytes_to_sample).estimate(all))
        return *sums;
    }
  }
  return exact_sums(place, parents, request.terms, bytes);
}

}  // namespace sbd
