#include "sbd/solver/search.h"

#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <map>
#include <utility>

#include "sbd/core/error.h"
#include "sbd/solver/davidson.h"
#include "sbd/solver/hint.h"
#include "sbd/solver/memory_plan.h"
#include "sbd/solver/screen.h"

namespace sbd {
namespace {

class Search {
 public:
  Search(const Problem& problem, const std::vector<std::shared_ptr<const Wavefunction>>& starts, Supervisor& supervisor)
      : problem_(problem), options_(problem.options), supervisor_(supervisor) {
    problem.team.host()->run_together([&] {
      space_.emplace(problem.team, problem.longest_vector(), problem.plan.search_space, problem.plan.graphs,
                     problem.energy_unit);
    });
    for (const auto& start : starts) hints_.emplace_back(problem, start);
  }

  SearchOutcome run() {
    std::vector<Sector> sectors = problem_.subspace.sectors();
    const bool one_sector = options_.sector == SectorChoice::start;
    if (one_sector && !hints_.empty()) {
      const std::optional<Sector> sector = hints_.front().heaviest_sector(space_->vector(0));
      if (!sector) throw InputError("the start vector has no determinant of the basis, so it names no sector");
      sectors = {*sector};
    }
    std::vector<Screen> screens = screen_sectors(problem_, sectors);
    if (one_sector) screens.resize(1);
    if (const Sector& sector = screens.front().sector;
        one_sector && problem_.subspace.dimension(sector) < options_.roots) {
      throw InputError(fmt::format("{} roots were asked for, but the sector '{}' has only {} states", options_.roots,
                                   sector.name(), problem_.subspace.dimension(sector)));
    }

    promising_below_ = promising_below(screens);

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
  /// Moves the sectors that hold any of a hint to the front, and counts them. Those that hold most of one lead.
  Index put_homes_first(std::vector<Screen>& screens) const {
    if (screens.size() == 1) return 1;
    std::map<Sector, double> shares;
    for (const Hint& hint : hints_) {
      auto sector = problem_.subspace.sectors().begin();
      for (const double share : hint.shares(space_->vector(0))) {
        double& largest = shares[*sector++];
        largest = std::max(largest, share);
      }
    }
    const auto move_forward = [&](double least) {
      const auto rest =
          std::ranges::stable_partition(screens, [&](const Screen& s) { return shares[s.sector] > least; });
      return rest.begin() - screens.begin();
    };
    const Index homes = move_forward(Hint::least_share);
    move_forward(0.9);
    return homes;
  }

  /// Puts the start vectors into the space, and returns the number of roots to follow. A hint may be a converged
  /// excited state, which would pass for an answer at once; so each hint adds a root, beside those of the screen.
  int add_starts(const Screen& screen, const Operator& hamiltonian) {
    const int room = most_hints(options_) * (problem_.trusts_starts ? 2 : 1);  // Trusted ones need no root each.
    for (const Hint& hint : hints_) {
      if (space_->pending() == room || screen.complete) break;
      if (hint.project(screen.sector, space_->blank()) > Hint::least_share) space_->append();
    }
    space_->multiply_pending(Accuracy::fp64);  // A hint may need no more than its exact residual.
    if (interruption_ && space_->size() > 0) return std::min(space_->size(), options_.roots);

    int block = options_.roots + (problem_.trusts_starts ? 0 : space_->size());
    block += guards(screen, block);
    const auto screened = static_cast<int>(std::min<Index>(block, screen.spectrum.values.size()));
    for (int root = 0; root < screened; ++root) {
      screen.write_start(problem_, hamiltonian, root, screened, space_->vector(space_->size() + space_->pending()));
      space_->append();
    }
    return block;
  }

  /// Products in a small sector cost so little that its search is more thorough.
  [[nodiscard]] bool is_small(const Sector& sector) const {
    constexpr Index small_sector = 2000;
    return options_.dense_shortcut && !problem_.trusts_starts && problem_.subspace.dimension(sector) <= small_sector;
  }

  /// A state just below a converging root adds too little to its residual to be noticed. Further roots, each with noise
  /// of its own, meet that state from far above. Without a point group, more symmetries may hide one.
  [[nodiscard]] int guards(const Screen& screen, int block) const {
    if (!is_small(screen.sector) || screen.complete || screen.spectrum.values[0] > promising_below_) return 0;
    return std::clamp(space_->capacity() / 3 - block, 0, problem_.group.irreps == 1 ? 2 : 1);
  }

  /// A small sector is refined until even the noise of its start would have shown a lower state. In a guard, the
  /// preconditioner may have weakened that noise a hundredfold.
  [[nodiscard]] double least_overlap(const Screen& screen) const {
    if (!is_small(screen.sector)) return Davidson::usual_overlap;
    return noise_overlap(problem_.subspace.dimension(screen.sector)) / (guards(screen, 0) > 0 ? 1000 : 10);
  }

  /// Sectors whose screens lie below this are likely to hold a wanted state.
  [[nodiscard]] double promising_below(const std::vector<Screen>& screens) const {
    if (options_.max_products > 0) return -std::numeric_limits<double>::infinity();  // Guards would use up the budget.
    std::vector<double> values;
    for (const Screen& screen : screens)
      values.insert(values.end(), screen.spectrum.values.begin(), screen.spectrum.values.end());
    std::ranges::sort(values);
    return values[std::min<std::size_t>(options_.roots, values.size()) - 1] + 0.02 * problem_.energy_unit;
  }

  void refine(const Screen& screen, bool may_save) {
    const Phase phase("Davidson");
    const std::unique_ptr<Operator> hamiltonian = problem_.make_operator(screen.sector);
    space_->reset(*hamiltonian);
    const bool mixed = problem_.plan.mixed_precision && !screen.complete;
    Davidson::Settings settings{problem_.plan.tolerance,
                                options_.roots,
                                add_starts(screen, *hamiltonian),
                                mixed ? Accuracy::single : Accuracy::fp64,
                                least_overlap(screen),
                                {}};
    for (const Eigenpair& pair : found_) settings.rivals.push_back(pair.value);

    Davidson davidson(*space_, settings);
    bool has_reported_all = false;
    while (true) {
      const bool saving = may_save && supervisor_.checkpoint_is_due();
      davidson.examine(saving);
      std::vector<Eigenpair> best = merged(davidson, screen.sector);
      supervisor_.report(problem_, screen.sector, best, space_->products(), probe(davidson, has_reported_all));
      if (saving) save(std::move(best), *hamiltonian);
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
    supply_vectors(found_, *hamiltonian, [&](int root) { return davidson.vector(root); });
  }

  /// The root that a step served, if it has no news of the wanted ones: there are none here, or an earlier step has
  /// reported them converged.
  [[nodiscard]] std::optional<Iteration::Probe> probe(const Davidson& davidson, bool& has_reported_all) const {
    const std::vector<Davidson::Root>& roots = davidson.roots();
    const auto open = std::ranges::find_if(roots, [&](const Davidson::Root& root) {
      return !root.wanted || root.noise > 0 || root.residual > problem_.plan.tolerance;
    });
    const bool is_settled = open == roots.end() || !open->wanted;
    const bool is_old = std::exchange(has_reported_all, is_settled) || open == roots.begin();
    if (open == roots.end() || !is_settled || !is_old) return std::nullopt;
    return {{open->value, open->residual}};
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
  void supply_vectors(std::vector<Eigenpair>& pairs, Operator& hamiltonian, Source vector_of_root) const {
    auto* penalized = dynamic_cast<PenalizedHamiltonian*>(&hamiltonian);
    int root = 0;
    for (Eigenpair& pair : pairs) {
      if (pair.vector) continue;
      problem_.team.host()->run_together(
          [&] { pair.vector = std::make_shared<Buffer<double>>(vector_of_root(root++)); });
      if (penalized != nullptr) pair.spin = penalized->measure(pair.vector->data());
    }
  }

  void save(std::vector<Eigenpair> best, Operator& hamiltonian) {
    supply_vectors(best, hamiltonian,
                   [&](int root) { return Buffer<double>::borrowed(space_->vector(root), hamiltonian.size()); });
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
  double promising_below_ = 0;
};

}  // namespace

SearchOutcome find_lowest(const Problem& problem, const std::vector<std::shared_ptr<const Wavefunction>>& starts,
                          Supervisor& supervisor) {
  const Phase phase("search");
  return Search(problem, starts, supervisor).run();
}

}  // namespace sbd
