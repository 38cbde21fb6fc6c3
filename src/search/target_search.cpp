#include "search/target_search.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>

#include "device/vector_operations.h"

namespace sbd {
namespace {

/// The first hints as they are, each in its heaviest sector, and orthogonal to those before it.
std::vector<Eigenpair> evaluate_hints(const SearchTask& task, std::span<const Hint> hints, Supervisor& supervisor) {
  const Team& team = task.team;
  const auto blank = [&](Index length) {
    Buffer<double> vector;
    team.host()->run_together([&] { vector = zeros<double>(team.device(), length); });
    return vector;
  };
  const Buffer<double> scratch = blank(task.longest_vector());
  std::map<int, std::vector<Hint>> by_sector;
  for (const Hint& hint : hints.first(std::min<std::size_t>(hints.size(), task.request.roots))) {
    if (const std::optional<int> sector = heaviest_sector(task, hint, scratch.data()))
      by_sector[*sector].push_back(hint);
    if (task.request.one_sector && by_sector.size() > 1) return {};
  }

  std::vector<Eigenpair> pairs;
  for (const auto& [sector, own] : by_sector) {
    const std::unique_ptr<Operator> penalized = task.make_operator(sector);
    const Index length = penalized->size();
    for (const Hint& hint : own) {
      Buffer<double> x = blank(length);
      hint(sector, x.data());
      const double square = team.dot(x.data(), x.data(), length);
      for (const Eigenpair& earlier : pairs) {
        if (earlier.sector != sector) continue;
        const double* other = earlier.vector->data();
        scale_and_add(team.device(), length, -team.dot(other, x.data(), length), other, 1, x.data());
      }
      const double rest = team.dot(x.data(), x.data(), length);
      if (rest < 1e-6 * square) continue;
      scale_and_add(team.device(), length, 0, x.data(), 1 / std::sqrt(rest), x.data());

      penalized->apply(x.data(), scratch.data(), Accuracy::fp64);
      ++supervisor.earlier_products;
      const double value = team.dot(x.data(), scratch.data(), length);
      scale_and_add(team.device(), length, -value, x.data(), 1, scratch.data());
      const double residual = std::sqrt(team.dot(scratch.data(), scratch.data(), length));
      const Expectation seen = dynamic_cast<PenalizedHamiltonian&>(*penalized).measure(x.data());
      pairs.push_back({value, residual, sector, std::make_shared<Buffer<double>>(std::move(x)), seen});
    }
  }
  return pairs;
}

class TargetSearch {
 public:
  TargetSearch(SearchTask task, const Target& target, std::span<const Hint> hints, Supervisor& supervisor)
      : task_(std::move(task)),
        target_(target),
        hints_(hints),
        supervisor_(supervisor),
        last_misses_(task_.request.roots, std::numeric_limits<double>::infinity()) {
    // Either form is positive, so that a stronger penalty leaves the locked states the lowest.
    const double least = target.eigenvalues.front();
    const bool squared = target.value >= least + target_slack;
    task_.penalty = {&target.observable, squared ? target.value : least, first_penalty * task_.model.energy_unit(),
                     squared};
  }
  TargetSearch(const TargetSearch&) = delete;
  TargetSearch& operator=(const TargetSearch&) = delete;
  ~TargetSearch() { supervisor_.choose_saved = nullptr; }

  SearchOutcome run() {
    // A checkpoint comes in the midst of a sector, where no other sector's operator may be made.
    if (supervisor_.takes_checkpoints()) given();
    supervisor_.choose_saved = [this](const std::vector<Eigenpair>& reached) { return better_of(reached); };

    std::vector<Hint> starts(hints_.begin(), hints_.end());
    for (int round = 1;; ++round) {
      SearchOutcome outcome = find_lowest(task_, starts, supervisor_);
      restore_locked(outcome.pairs);
      if (outcome.stop != Stop::converged) return {better_of(outcome.pairs), outcome.stop};
      if (!target_.may_strengthen || lock_settled(outcome.pairs, round)) return outcome;

      task_.penalty->strength *= 4;
      supervisor_.note(fmt::format("{} of root {} misses its target by {:.3g}; the penalty grows to {:.3g}",
                                   target_.name, locked().size(), miss(outcome.pairs[locked().size()]),
                                   task_.penalty->strength));
      starts.clear();
      for (std::size_t root = 0; root < outcome.pairs.size(); ++root) {
        const bool is_given = root >= locked().size() && root < hints_.size() && !task_.request.one_sector;
        starts.push_back(is_given ? hints_[root] : hint_from(task_.team.device(), outcome.pairs[root]));
      }
    }
  }

 private:
  [[nodiscard]] std::vector<Eigenpair>& locked() { return task_.penalty->locked; }
  [[nodiscard]] double miss(const Eigenpair& pair) const { return std::abs(pair.target.mean - target_.value); }

  /// The search finds the locked states again, but without the residuals and penalties that they were solved with.
  void restore_locked(std::vector<Eigenpair>& pairs) {
    pairs.resize(std::max(pairs.size(), locked().size()));
    std::ranges::copy(locked(), pairs.begin());
  }

  /// Locks the lowest roots that a stronger penalty would not help. True if that leaves none.
  bool lock_settled(const std::vector<Eigenpair>& pairs, int round) {
    while (locked().size() < pairs.size() && is_settled(pairs[locked().size()], last_misses_[locked().size()], round)) {
      locked().push_back(pairs[locked().size()]);
    }
    std::ranges::transform(pairs, last_misses_.begin(), [this](const Eigenpair& pair) { return miss(pair); });
    return locked().size() == pairs.size();
  }

  /// A state with one pure value stays as it is until the penalty lifts it above another, as a strong one must. A mixed
  /// state that barely moves has no more of the target's value to give.
  [[nodiscard]] bool is_settled(const Eigenpair& pair, double last_miss, int round) const {
    constexpr int usual_rounds = 5;
    if (miss(pair) <= target_slack) return true;
    const bool is_pure = is_eigenvalue(pair.target.mean, 0.01) && pair.target.variance < 0.1;
    if (is_pure && is_eigenvalue(target_.value, target_slack) && task_.penalty->strength < target_.energy_width)
      return false;
    const double gain = last_miss - miss(pair);
    return round >= usual_rounds || (round > 2 && gain > 1e-6 && gain < 0.01 * miss(pair));
  }

  [[nodiscard]] bool is_eigenvalue(double value, double slack) const {
    return std::ranges::any_of(target_.eigenvalues, [&](double exact) { return std::abs(value - exact) <= slack; });
  }

  const std::vector<Eigenpair>& given() {
    if (given_) return *given_;
    const std::vector<Eigenpair> set_aside = std::exchange(locked(), {});
    given_ = hints_.empty() ? std::vector<Eigenpair>() : evaluate_hints(task_, hints_, supervisor_);
    locked() = set_aside;
    return *given_;
  }

  std::vector<Eigenpair> better_of(std::vector<Eigenpair> reached) {
    restore_locked(reached);
    const auto merits = [this](const std::vector<Eigenpair>& pairs) {
      std::vector<Merit> all;
      for (const Eigenpair& pair : pairs) all.emplace_back(pair.energy(), pair.target.mean, target_.value);
      return all;
    };
    return is_no_worse(merits(reached), merits(given()), 1e-11 * task_.model.energy_unit()) ? reached : given();
  }

  SearchTask task_;
  const Target& target_;
  std::span<const Hint> hints_;
  Supervisor& supervisor_;
  std::vector<double> last_misses_;
  std::optional<std::vector<Eigenpair>> given_;
};

}  // namespace

SearchOutcome find_with_target(SearchTask task, const Target& target, std::span<const Hint> hints,
                               Supervisor& supervisor) {
  return TargetSearch(std::move(task), target, hints, supervisor).run();
}

Merit::Merit(double energy, std::optional<double> mean, std::optional<double> target)
    : miss(target ? std::max(std::abs(mean.value() - *target) - target_slack, 0.0) : 0), energy(energy) {}

bool is_no_worse(std::vector<Merit> now, std::vector<Merit> before, double rounding) {
  constexpr double same_miss = 1e-6;
  if (now.size() < before.size()) return false;
  std::sort(now.begin(), now.end());
  std::sort(before.begin(), before.end());
  return std::equal(before.begin(), before.end(), now.begin(), [&](const Merit& old, const Merit& fresh) {
    return std::abs(fresh.miss - old.miss) > same_miss ? fresh.miss < old.miss : fresh.energy <= old.energy + rounding;
  });
}

}  // namespace sbd
