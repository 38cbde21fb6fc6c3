#include "search/search.h"

#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <numeric>
#include <utility>

#include "device/vector_operations.h"
#include "sbd/core/error.h"
#include "sbd/core/phase.h"
#include "search/bench.h"
#include "search/screen.h"

namespace sbd {
namespace {

// A restart keeps two vectors for each root that is followed: the wanted ones, a hint for each, and two guards.
static_assert(2 * (2 * max_roots + 2) + max_spare_vectors <= max_recombined);

class Search {
 public:
  Search(const SearchTask& task, std::span<const Hint> hints, Supervisor& supervisor)
      : task_(task), request_(task.request), model_(task.model), hints_(hints), supervisor_(supervisor) {}

  SearchOutcome run() {
    // A store is made while the device is still busy with the set-up, unless the screens' diagonals need its room.
    if (!task_.plan.lean_vectors) bench_ = make_bench(task_, std::ssize(hints_));
    std::vector<int> sectors(model_.sectors());
    std::iota(sectors.begin(), sectors.end(), 0);
    if (request_.one_sector && !hints_.empty()) {
      Buffer<double> scratch;
      task_.team.host()->run_together([&] { scratch = {task_.team.device(), task_.longest_vector()}; });
      const std::optional<int> sector = heaviest_sector(task_, hints_.front(), scratch.data());
      if (!sector) throw InputError("the start vector has no part in the basis, so it names no sector");
      sectors = {*sector};
    }
    std::vector<Screen> screens = screen_sectors(task_, sectors);
    if (request_.one_sector) screens.resize(1);
    if (const int sector = screens.front().sector; request_.one_sector && model_.dimension(sector) < request_.roots) {
      throw InputError(fmt::format("{} roots were asked for, but the sector '{}' has only {} states", request_.roots,
                                   model_.name(sector), model_.dimension(sector)));
    }
    promising_below_ = promising_below(screens);
    if (!bench_) bench_ = make_bench(task_, std::ssize(hints_));

    // A restart must not give back, or save, less than it was given. So the sectors of its states come first, and each
    // gets its first step even if the solve has been stopped.
    const Index homes = put_homes_first(screens);
    for (Index i = 0; i < std::ssize(screens); ++i) {
      if (i > 0 && !interruption_) interruption_ = supervisor_.objection(supervisor_.earlier_products + request_.roots);
      if (interruption_ && i >= homes) break;
      refine(screens[i], i + 1 >= homes, i + 1 == std::ssize(screens));
    }
    supervisor_.counters.sent_bytes += bench_->store().sent_bytes();
    supervisor_.counters.multiply_adds += bench_->store().multiply_adds();
    bench_->close(found_);
    return {std::move(found_), interruption_.value_or(stalled_ ? Stop::stalled : Stop::converged)};
  }

 private:
  /// Moves the sectors that hold any of a hint to the front, and counts them. Those that hold most of one lead.
  Index put_homes_first(std::vector<Screen>& screens) const {
    if (screens.size() == 1) return 1;
    std::vector<double> shares(model_.sectors());
    for (const Hint& hint : hints_) {
      std::ranges::transform(shares, shares_of(task_, hint, bench_->store().start_vector(0)), shares.begin(),
                             std::ranges::max);
    }
    const auto move_forward = [&](double least) {
      const auto rest =
          std::ranges::stable_partition(screens, [&](const Screen& s) { return shares[s.sector] > least; });
      return rest.begin() - screens.begin();
    };
    const Index homes = move_forward(least_share);
    move_forward(0.9);
    return homes;
  }

  /// Puts the start vectors into the space, and returns the number of roots to follow. A hint may be a converged
  /// excited state, which would pass for an answer at once; so each hint adds a root, beside those of the screen.
  int add_starts(SearchSpace& space, const Screen& screen, Operator& hamiltonian) {
    // Trusted ones need no root each.
    const int room = std::min(request_.roots * (request_.trusts_hints ? 2 : 1), space.lasting() - request_.roots);
    for (const Hint& hint : hints_) {
      if (space.pending() == room || screen.complete) break;
      double* vector = bench_->store().start_vector(space.next_free());
      zero(task_.team.device(), vector, hamiltonian.size());
      if (hint(screen.sector, vector) > least_share) space.append();
    }
    space.multiply_pending(Accuracy::fp64);  // A hint may need no more than its exact residual.
    if (interruption_ && space.size() > 0) return std::min(space.size(), request_.roots);

    int block = request_.roots + (request_.trusts_hints ? 0 : space.size());
    block += guards(screen, block);
    const auto screened = static_cast<int>(std::min<Index>(block, screen.spectrum.values.size()));
    for (int root = 0; root < screened && space.next_free() < space.lasting(); ++root) {
      screen.write_start(task_, hamiltonian, root, screened, bench_->store().start_vector(space.next_free()));
      space.append();
    }
    return block;
  }

  /// Products in a small sector cost so little that its search is more thorough.
  [[nodiscard]] bool is_small(int sector) const {
    constexpr Index small_sector = 2000;
    return request_.dense_shortcut && !request_.trusts_hints && model_.dimension(sector) <= small_sector;
  }

  /// A state just below a converging root adds too little to its residual to be noticed. Further roots, each with noise
  /// of its own, meet that state from far above. Where few symmetries are known, more may hide one.
  [[nodiscard]] int guards(const Screen& screen, int block) const {
    if (!is_small(screen.sector) || screen.complete || screen.spectrum.values[0] > promising_below_) return 0;
    return std::clamp(std::min(bench_->store().capacity() / 3, bench_->store().lasting()) - block, 0,
                      model_.sectors() <= 2 ? 2 : 1);
  }

  /// A small sector is refined until even the noise of its start would have shown a lower state. In a guard, the
  /// preconditioner may have weakened that noise a hundredfold.
  [[nodiscard]] double least_overlap(const Screen& screen) const {
    if (!is_small(screen.sector)) return Davidson::usual_overlap;
    return noise_overlap(model_.dimension(screen.sector)) / (guards(screen, 0) > 0 ? 1000 : 10);
  }

  /// Sectors whose screens lie below this are likely to hold a wanted state.
  [[nodiscard]] double promising_below(const std::vector<Screen>& screens) const {
    if (request_.has_budget) return -std::numeric_limits<double>::infinity();
    std::vector<double> values;
    for (const Screen& screen : screens)
      values.insert(values.end(), screen.spectrum.values.begin(), screen.spectrum.values.end());
    std::ranges::sort(values);
    return values[std::min<std::size_t>(request_.roots, values.size()) - 1] + 0.02 * model_.energy_unit();
  }

  void refine(const Screen& screen, bool may_save, bool is_last) {
    const Phase phase("Davidson");
    Operator& hamiltonian = bench_->turn_to(screen.sector);
    SearchSpace space(bench_->store());
    const auto products = [&] { return supervisor_.earlier_products + space.products(); };
    const bool mixed = task_.plan.mixed_precision && !screen.complete;
    Davidson::Goal goal{task_.plan.tolerance,
                        model_.energy_unit(),
                        request_.roots,
                        add_starts(space, screen, hamiltonian),
                        mixed ? Accuracy::single : Accuracy::fp64,
                        least_overlap(screen),
                        {}};
    for (const Eigenpair& pair : found_) goal.rivals.push_back(pair.value);

    Davidson davidson(space, goal);
    bool has_reported_all = false;
    while (true) {
      const bool saving = may_save && supervisor_.checkpoint_is_due();
      davidson.examine(saving);
      std::vector<Eigenpair> best = merged(davidson, screen.sector);
      supervisor_.report(screen.sector, best, products(), probe(davidson, has_reported_all));
      if (saving) {
        bench_->lend(std::move(best), davidson, [&](const std::vector<Eigenpair>& pairs) {
          supervisor_.checkpoint(supervisor_.choose_saved ? supervisor_.choose_saved(pairs) : pairs);
        });
      }
      if (davidson.finished()) break;
      const int to_verify = mixed || task_.plan.lean_vectors ? request_.roots : 0;
      if (!interruption_) interruption_ = supervisor_.objection(products() + davidson.next_products() + to_verify);
      if (interruption_) {
        davidson.cut_short();
        break;
      }
      davidson.advance();
    }
    supervisor_.earlier_products = products();
    stalled_ = stalled_ || davidson.stalled();

    found_ = merged(davidson, screen.sector);  // This frees the displaced vectors before the new ones are formed.
    bench_->keep(found_, davidson, is_last);
  }

  /// The root that a step served, if it has no news of the wanted ones: there are none here, or an earlier step has
  /// reported them converged.
  [[nodiscard]] std::optional<Iteration::Probe> probe(const Davidson& davidson, bool& has_reported_all) const {
    const std::vector<Davidson::Root>& roots = davidson.roots();
    const auto open = std::ranges::find_if(roots, [&](const Davidson::Root& root) {
      return !root.wanted || root.noise > 0 || root.residual > task_.plan.tolerance;
    });
    const bool is_settled = open == roots.end() || !open->wanted;
    const bool is_old = std::exchange(has_reported_all, is_settled) || open == roots.begin();
    if (open == roots.end() || !is_settled || !is_old) return std::nullopt;
    return {{open->value, open->residual}};
  }

  /// The lowest among the pairs found and the sector's roots. The latter have no vectors yet.
  [[nodiscard]] std::vector<Eigenpair> merged(const Davidson& davidson, int sector) const {
    std::vector<Eigenpair> best = found_;
    for (const Davidson::Root& root : davidson.roots()) {
      if (!root.wanted) break;
      best.push_back({root.value, root.residual, sector, nullptr});
    }
    std::ranges::stable_sort(best, {}, &Eigenpair::value);
    best.resize(std::min<std::size_t>(best.size(), request_.roots));
    return best;
  }

  const SearchTask& task_;
  const SearchRequest& request_;
  Model& model_;
  std::span<const Hint> hints_;
  Supervisor& supervisor_;
  std::unique_ptr<Bench> bench_;
  std::vector<Eigenpair> found_;
  std::optional<Stop> interruption_;
  bool stalled_ = false;
  double promising_below_ = 0;
};

}  // namespace

SearchOutcome find_lowest(const SearchTask& task, std::span<const Hint> hints, Supervisor& supervisor) {
  const Phase phase("search");
  return Search(task, hints, supervisor).run();
}

}  // namespace sbd
