#include "sbd/solver/search.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "sbd/core/error.h"
#include "sbd/solver/davidson.h"
#include "sbd/solver/hint.h"
#include "sbd/solver/memory_plan.h"
#include "sbd/solver/screen.h"

namespace sbd {
namespace {

Index longest_vector(const Problem& problem) {
  Index longest = 0;
  for (const Sector& sector : problem.subspace.sectors()) {
    longest = std::max(longest, problem.subspace.layout(sector)->size());
  }
  return longest;
}

class Search {
 public:
  Search(const Problem& problem, const std::vector<std::shared_ptr<const Wavefunction>>& starts, Supervisor& supervisor)
      : problem_(problem), options_(problem.options), supervisor_(supervisor) {
    problem.team.host()->run_together(
        [&] { space_.emplace(problem.team, longest_vector(problem), problem.plan.search_space, problem.plan.graphs); });
    for (const auto& start : starts) hints_.emplace_back(problem, start);
  }

  SearchOutcome run() {
    std::vector<Sector> sectors = problem_.subspace.sectors();
    const bool one_sector = options_.sector == SectorChoice::start;
    if (one_sector && !hints_.empty()) {
      const auto [sector, weight] = heaviest_sector(hints_.front());
      if (weight == 0) throw InputError("the start vector has no determinant of the basis, so it names no sector");
      sectors = {sector};
    }
    std::vector<Screen> screens = screen_sectors(problem_, sectors);
    if (one_sector) screens.resize(1);
    if (const Sector& sector = screens.front().sector;
        one_sector && problem_.subspace.dimension(sector) < options_.roots) {
      throw InputError(fmt::format("{} roots were asked for, but the sector '{}' has only {} states", options_.roots,
                                   sector.name(), problem_.subspace.dimension(sector)));
    }

    // A restart must not give back, or save, less than it was given. So the sectors of its states come first, and each
    // gets its first step even if the solve has been stopped.
    const Index homes = put_homes_first(screens);
    for (Index i = 0; i < std::ssize(screens); ++i) {
      if (i > 0 && !interruption_) interruption_ = supervisor_.objection(space_->products() + options_.roots);
      if (interruption_ && i >= homes) break;
      refine(screens[i], i + 1 >= homes);
    }
    supervisor_.earlier_products += space_->products();
    supervisor_.counters.sent_bytes += space_->counters().sent_bytes;
    supervisor_.counters.multiply_adds += space_->counters().multiply_adds;
    return {std::move(found_), interruption_.value_or(stalled_ ? Stop::stalled : Stop::converged)};
  }

 private:
  [[nodiscard]] std::pair<Sector, double> heaviest_sector(const Hint& hint) const {
    Sector heaviest;
    double most = 0;
    for (const Sector& sector : problem_.subspace.sectors()) {
      zero(problem_.team.device(), space_->vector(0), problem_.subspace.layout(sector)->size());
      const double weight = hint.project(sector, space_->vector(0));
      if (weight <= most + 1e-9) continue;
      heaviest = sector;
      most = weight;
    }
    return {heaviest, most};
  }

  /// Moves the sectors that hold nearly all of a hint to the front, and counts them.
  Index put_homes_first(std::vector<Screen>& screens) const {
    if (screens.size() == 1) return 1;
    std::set<Sector> homes;
    for (const Hint& hint : hints_) {
      if (const auto [sector, weight] = heaviest_sector(hint); weight > 0.9) homes.insert(sector);
    }
    std::ranges::stable_partition(screens, [&](const Screen& screen) { return homes.contains(screen.sector); });
    return std::ssize(homes);
  }

  /// Puts the start vectors into the space, and returns the number of roots to follow. A hint may be a converged
  /// excited state, which would pass for an answer at once; so each hint adds a root, beside those of the screen.
  int add_starts(const Screen& screen, const Operator& hamiltonian) {
    for (const Hint& hint : hints_) {
      if (space_->pending() == most_hints(options_) || screen.complete) break;
      if (hint.project(screen.sector, space_->blank()) > 1e-3) space_->append();
    }
    space_->multiply_pending(Accuracy::fp64);  // A hint may need no more than its exact residual.
    const int block = options_.roots + (problem_.trusts_starts ? 0 : space_->size());
    const auto screened = static_cast<int>(std::min<Index>(block, screen.spectrum.values.size()));
    for (int root = 0; root < screened; ++root) {
      screen.write_start(problem_, hamiltonian, root, screened, space_->vector(space_->size() + space_->pending()));
      space_->append();
    }
    return block;
  }

  /// Products in a small sector cost so little that it is refined until even the noise of its start would have shown a
  /// lower state.
  [[nodiscard]] double least_overlap(const Sector& sector) const {
    constexpr Index small_sector = 2000;
    const Index dimension = problem_.subspace.dimension(sector);
    return options_.dense_shortcut && dimension <= small_sector ? noise_overlap(dimension) / 10
                                                                : Davidson::usual_overlap;
  }

  void refine(const Screen& screen, bool may_save) {
    const Phase phase("Davidson");
    const std::unique_ptr<Operator> hamiltonian = problem_.make_operator(screen.sector);
    space_->reset(*hamiltonian);
    const bool mixed = problem_.plan.mixed_precision && !screen.complete;
    Davidson::Settings settings{options_.tolerance,
                                options_.roots,
                                add_starts(screen, *hamiltonian),
                                mixed ? Accuracy::single : Accuracy::fp64,
                                least_overlap(screen.sector),
                                {}};
    for (const Eigenpair& pair : found_) settings.rivals.push_back(pair.value);

    Davidson davidson(*space_, settings);
    while (true) {
      const bool saving = may_save && supervisor_.checkpoint_is_due();
      davidson.examine(saving);
      std::vector<Eigenpair> best = merged(davidson, screen.sector);
      supervisor_.report(problem_, screen.sector, best, space_->products());
      if (saving) save(std::move(best), hamiltonian->size());
      if (davidson.finished()) break;
      const int to_verify = mixed ? options_.roots : 0;
      if (!interruption_)
        interruption_ = supervisor_.objection(space_->products() + davidson.next_products() + to_verify);
      if (interruption_) {
        davidson.cut_short();
        break;
      }
      davidson.advance();
    }
    stalled_ = stalled_ || davidson.stalled();

    found_ = merged(davidson, screen.sector);  // This frees the displaced vectors before the new ones are formed.
    problem_.team.host()->run_together(
        [&] { supply_vectors(found_, [&](int root) { return davidson.vector(root); }); });
  }

  /// The lowest among the pairs found and the sector's roots. The latter have no vectors yet.
  [[nodiscard]] std::vector<Eigenpair> merged(const Davidson& davidson, const Sector& sector) const {
    std::vector<Eigenpair> best = found_;
    for (const Davidson::Root& root : davidson.roots()) {
      if (!root.wanted) break;
      best.push_back({root.value, root.residual, sector, nullptr});
    }
    std::ranges::stable_sort(best, {}, &Eigenpair::value);
    best.resize(std::min<std::size_t>(best.size(), options_.roots));
    return best;
  }

  template <class Source>
  static void supply_vectors(std::vector<Eigenpair>& pairs, Source vector_of_root) {
    int root = 0;
    for (Eigenpair& pair : pairs) {
      if (!pair.vector) pair.vector = std::make_shared<Buffer<double>>(vector_of_root(root++));
    }
  }

  void save(std::vector<Eigenpair> best, Index length) {
    supply_vectors(best, [&](int root) { return Buffer<double>::borrowed(space_->vector(root), length); });
    supervisor_.checkpoint(problem_, best);
  }

  const Problem& problem_;
  const Options& options_;
  Supervisor& supervisor_;
  std::optional<SearchSpace> space_;
  std::vector<Hint> hints_;
  std::vector<Eigenpair> found_;
  std::optional<Stop> interruption_;
  bool stalled_ = false;
};

}  // namespace

SearchOutcome find_lowest(const Problem& problem, const std::vector<std::shared_ptr<const Wavefunction>>& starts,
                          Supervisor& supervisor) {
  const Phase phase("search");
  return Search(problem, starts, supervisor).run();
}

}  // namespace sbd
