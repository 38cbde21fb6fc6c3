// The exact sums take r = H c from a sweep over all excitations.
//
// Otherwise a bar divides the determinants D outside the list. With x_DJ = size x |c_J|, those that have an x above it
// are all found by a sweep. The rest are sampled: a pair (J, D) is drawn with the probability x_DJ^2 / Z, so D is with
// sum_J x_DJ^2 / Z. For both kinds, a search for all parents of D gives r_D exactly, and that probability with it. A
// term over its probability is then of the order of Z / gap for every D, so the samples have no long tail.
//
// Each rank draws from its own parents. All ranks search theirs for each D, and add up what they find.
#include "methods/pt2/list_pt2.h"

#include <algorithm>
#include <numeric>

#include "device/kernels.h"
#include "methods/pt2/pedigree.h"
#include "methods/selection/sweep.h"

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

/// Three arrays with a number for each child, of which the first two add up over the ranks.
struct Pedigrees {
  double* numbers;
  Index count;

  SBD_HOST_DEVICE Pedigree operator[](Index k) const {
    return {numbers[k], numbers[2 * count + k], numbers[count + k]};
  }
  SBD_HOST_DEVICE void set(Index k, const Pedigree& pedigree) const {
    numbers[k] = pedigree.r;
    numbers[count + k] = pedigree.mass;
    numbers[2 * count + k] = pedigree.largest;
  }
};

struct MarkListed {
  PedigreeSearch search;
  StringTable halves;
  double* listed;

  SBD_HOST_DEVICE void operator()(Index k) const {
    listed[k] = search.is_listed({halves[2 * k].units, halves.words_per_string}) ? 1 : 0;
  }
};

struct SearchChild {
  PedigreeSearch search;
  StringTable halves;
  const double* listed;  ///< Null if none is.
  Pedigrees pedigrees;

  template <int Count>
  SBD_HOST_DEVICE void operator()(Index k, Lanes<Count> lanes) const {
    const bool is_outside = listed == nullptr || listed[k] == 0;
    const Pedigree pedigree = is_outside ? search({halves[2 * k].units, halves.words_per_string}, lanes) : Pedigree{};
    if (lanes.index == 0) pedigrees.set(k, pedigree);
  }
};

/// Gives the terms of the children from `first` on, which have been drawn if `mass` is not 0.
struct JudgeChild {
  SecondOrder terms;
  ExcitationsView excitations;
  double bar;
  double mass;  ///< Z.
  const Word* children;
  Pedigrees pedigrees;
  Index first;
  Finding* found;

  SBD_HOST_DEVICE void operator()(Index k) const {
    const Pedigree pedigree = pedigrees[first + k];
    found[k] = {};
    if (pedigree.r == 0 || (mass > 0 && pedigree.largest > bar)) return;
    const Sums term = term_of(terms, excitations, children + (first + k) * key_width(excitations.orbitals), pedigree.r);
    const double weight = mass > 0 ? mass / pedigree.mass : 1;
    found[k] = {{weight * term.first, weight * term.second}, pedigree.largest > bar / bar_ratio ? weight : 0};
  }
};

/// Parents have tickets in proportion to their parts of Z, which count on in the order of the list.
struct Lottery {
  const Index* own;         ///< Per parent of this rank, the tickets of its parents up to that one.
  const double* by_blocks;  ///< Per block of the list, those of all blocks up to that one.
  Index blocks;

  /// The parent that a number from 0 to 1 draws, or -1 if another rank has it.
  [[nodiscard]] SBD_HOST_DEVICE Index winner(const ParentsView& parents, double fraction) const {
    const double ticket = fmin(floor(fraction * by_blocks[blocks - 1]), by_blocks[blocks - 1] - 1);
    const Index block = first_without(Index{0}, blocks - 1, [&](Index k) { return by_blocks[k] <= ticket; });
    const Index first = parents.deal.place_of(block * parents.deal.block);
    if (first < 0) return -1;
    const Index here =
        static_cast<Index>(ticket - (block == 0 ? 0 : by_blocks[block - 1])) + (first == 0 ? 0 : own[first - 1]);
    return first_without(first, std::min(first + parents.deal.block, parents.size) - 1,
                         [&](Index k) { return own[k] <= here; });
  }
};

/// Writes the children of those draws from `first` on that fall to this rank, in no order.
struct DrawChild {
  ParentsView parents;
  double bar;
  Lottery lottery;
  std::uint64_t first;
  Index* written;
  Word* children;

  SBD_HOST_DEVICE void operator()(Index k) const {
    const std::uint64_t counter = 3 * (first + k);
    const Index i = lottery.winner(parents, scrambled(counter));
    if (i < 0) return;
    const ExcitationsView& excitations = parents.excitations;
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
    if (so_far == 0) return;
    const double rest = scrambled(counter + 2) * chosen.begin->tail;
    const Filling& filling =
        first_without(chosen.begin + 1, chosen.end, [&](const Filling* next) { return next->tail > rest; })[-1];
    if (!excitations.is_free(parent, chosen, filling)) return;
    Word* child = children + atomic_claim(written, 1) * key_width(excitations.orbitals);
    excitations.write_child(parent, excitations.move(chosen, filling), child);
  }
};

struct IssueTickets {
  const double* masses;
  double scale;
  Index* tickets;
  SBD_HOST_DEVICE void operator()(Index i) const { tickets[i] = static_cast<Index>(ceil(masses[i] * scale)); }
};

struct CountBlockTickets {
  ParentsView parents;
  const Index* tickets;
  double* counts;

  SBD_HOST_DEVICE void operator()(Index block) const {
    const Index first = parents.deal.place_of(block * parents.deal.block);
    const Index last = std::min(first + parents.deal.block, parents.size) - 1;
    counts[block] = first < 0 ? 0 : static_cast<double>(tickets[last] - (first == 0 ? 0 : tickets[first - 1]));
  }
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
  sweep_children(place, parents, {Tally::sum, 0}, bytes, [&](const ScoredKeys& children) {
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
  static double bytes(const Basis& list, int ranks) {
    const Index parents = Parents::most_per_rank(list, ranks);
    return Lines(list, parents).bytes() +
           StringNumbers::bytes(list.alpha().size() + list.beta().size(), list.orbitals()) +
           static_cast<double>(5 * parents * sizeof(double));
  }

  Sampler(const Workplace& place, const Parents& parents, const Pt2Request& request, Index bytes)
      : place_(place), parents_(parents), request_(request), bytes_(bytes), width_(key_width(place.orbitals())) {
    const Phase phase("lines");
    Device& device = place.device();
    const Basis& list = parents.list();
    const ParentsView& own = parents.view();
    const Lines lines(list, own.size);
    place.ranks().run_together([&] {
      lines_ = {device, lines.words()};
      lines.fill(device, own.strings, own.determinants, 0, lines_.data());
      for (int side = 0; side < 2; ++side) {
        numbers_.emplace_back(device, own.strings[side], list.strings(static_cast<Spin>(side)).size(), list.orbitals());
      }
      masses_ = {device, own.size};
      tickets_ = {device, own.size};
      block_tickets_ = {device, ceil_div(list.size(), own.deal.block)};
      const Index room = bytes / 4 / static_cast<Index>(sizeof(Finding) + (4 + 2 * width_) * sizeof(Word));
      found_ = {device, std::clamp<Index>(room, std::max(1024, own.deal.ranks),
                                          tuning::searches_between_checks(place.on_gpu()))};
      drawn_children_ = {device, found_.size() * width_};
      sums_ = {device, 4 * found_.size()};
    });
    search_ = {own, {numbers_[0].view(), numbers_[1].view()}, lines.view(lines_.data())};
  }

  /// Nothing, if the exact sums of so many excitations would be quicker. A lower bar leaves less to sample, and more to
  /// be searched one by one.
  std::optional<Pt2> estimate(double all_excitations) {
    const auto size = static_cast<double>(parents_.list().size());
    double above = 0;  // The determinants outside the list that lowering the bar has put above it.
    for (double bar = 0.3 * place_.unit / std::sqrt(size + 1000);; bar /= bar_ratio) {
      lower_bar_to(bar);
      if (parents_.count_above(bar, false).all > 0.5 * all_excitations) return std::nullopt;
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
    Device& device = place_.device();
    for_each(device, tickets_.size(), IssueTickets{masses_.data(), mass > 0 ? 0x1p52 / mass : 0, tickets_.data()});
    device.accumulate(tickets_.data(), tickets_.size());
    for_each(device, block_tickets_.size(), CountBlockTickets{parents_.view(), tickets_.data(), block_tickets_.data()});
    std::vector<double> counts = download(device, block_tickets_);
    place_.ranks().allreduce(counts, Reduction::sum);
    std::partial_sum(counts.begin(), counts.end(), counts.begin());
    copy(device, counts.data(), block_tickets_.size(), block_tickets_.data());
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

  /// Adds the terms of some children of this rank. Those of all ranks must fit into a batch.
  void add_terms(const Word* own, Index count, bool are_drawn, Moments& moments) {
    place_.check_for_stop();
    const Phase phase("search parents");
    Device& device = place_.device();
    const Routes routes = Routes::to_all(place_.ranks(), count);
    const Buffer<Word> children = place_.team.carried(routes, own, width_);
    const StringTable halves{children.data(), width_ / 2};
    const Pedigrees pedigrees{sums_.data(), routes.arriving()};
    if (pedigrees.count == 0) return;
    double* listed = are_drawn ? sums_.data() + 3 * pedigrees.count : nullptr;
    if (are_drawn) {
      for_each_task(device, pedigrees.count, MarkListed{search_, halves, listed});
      place_.team.sum(listed, pedigrees.count);
    }
    for_each_in_lanes<32>(device, pedigrees.count, SearchChild{search_, halves, listed, pedigrees});
    place_.team.sum(sums_.data(), 2 * pedigrees.count);
    place_.team.all().allreduce(std::span(sums_.data() + 2 * pedigrees.count, pedigrees.count), Reduction::max);
    for_each(device, count,
             JudgeChild{request_.terms, search_.parents.excitations, bar_, are_drawn ? mass_ : 0, children.data(),
                        pedigrees, routes.from(place_.ranks().rank()).begin, found_.data()});
    for (int exponent = 0; exponent < 3; ++exponent)
      moments.powers[exponent] += sums_of(device, count, Power{found_.data(), exponent});
  }

  /// The next draws, whose numbers decide them. So they are the same for any ranks and back end.
  Moments sample(Index draws) {
    Device& device = place_.device();
    Moments moments{.count = static_cast<double>(draws)};
    const Lottery lottery{tickets_.data(), block_tickets_.data(), block_tickets_.size()};
    for (Index done = 0; done < draws; done += found_.size()) {
      const Buffer<Index> written = zeros<Index>(device, 1);
      for_each_task(device, std::min(draws - done, found_.size()),
                    DrawChild{search_.parents, bar_, lottery, scrambled_bits(request_.seed) + drawn_ + done,
                              written.data(), drawn_children_.data()});
      add_terms(drawn_children_.data(), download(device, written).front(), true, moments);
    }
    drawn_ += draws;
    moments.add_up(place_.ranks());
    return moments;
  }

  Pt2 sum_both_kinds(Index draws) {
    Moments large;
    sweep_children(place_, parents_, {Tally::none, bar_}, bytes_ / 2, [&](const ScoredKeys& children) {
      const Index batch = found_.size() / place_.ranks().size();
      for (Index first = 0, most = most_over(place_.ranks(), children.count()); first < most; first += batch) {
        const Stretch part = Stretch{0, children.count()}.within({first, first + batch});
        add_terms(children.words.data() + part.begin * width_, part.size(), false, large);
      }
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
  int width_;
  Buffer<Word> lines_;
  std::vector<StringNumbers> numbers_;
  Buffer<double> masses_;
  Buffer<Index> tickets_;
  Buffer<double> block_tickets_;
  Buffer<Finding> found_;  // These three are for a batch of children.
  Buffer<Word> drawn_children_;
  Buffer<double> sums_;
  PedigreeSearch search_{};
  double bar_ = 0;
  double mass_ = 0;
  Index drawn_ = 0;
};

}  // namespace

Pt2 list_pt2(const Workplace& place, SortedExcitations& excitations, const Wavefunction& state,
             const Pt2Request& request) {
  const Basis& list = state.basis();
  const int ranks = place.ranks().size();
  const Index bytes = place.bytes_beside(Parents::bytes(list, ranks), "PT2 of this list");
  Parents parents(place, excitations, list);
  parents.weigh_by(state);
  const auto bytes_to_sample = static_cast<Index>(Sampler::bytes(list, ranks));
  if (request.error > 0 && bytes_to_sample < bytes) {
    const double all = excitations.per_determinant() * static_cast<double>(list.size());
    if (all > tuning::exact_pt2_excitations(place.on_gpu()) || (request.must_sample && all > 0)) {
      if (const std::optional<Pt2> sums = Sampler(place, parents, request, bytes - bytes_to_sample).estimate(all))
        return *sums;
    }
  }
  return exact_sums(place, parents, request.terms, bytes);
}

}  // namespace sbd
