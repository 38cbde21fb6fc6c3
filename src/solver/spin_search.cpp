#include "sbd/solver/spin_search.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>

#include "sbd/chemistry/energy_scale.h"
#include "sbd/linalg/vector_operations.h"
#include "sbd/solver/hint.h"

namespace sbd {
namespace {

using Starts = std::vector<std::shared_ptr<const Wavefunction>>;

/// The first starts as they are, each in its heaviest sector, and orthogonal to those before it.
std::vector<Eigenpair> evaluate_starts(const Problem& problem, Supervisor& supervisor) {
  const Team& team = problem.team;
  const auto blank = [&](Index length) {
    Buffer<double> vector;
    team.host()->run_together([&] { vector = zeros<double>(team.device(), length); });
    return vector;
  };
  const Buffer<double> scratch = blank(problem.longest_vector());
  std::map<Sector, std::vector<Hint>> by_sector;
  const Starts& starts = problem.options.start;
  for (const auto& start : std::span(starts).first(std::min<std::size_t>(starts.size(), problem.options.roots))) {
    const Hint hint(problem, start);
    if (const std::optional<Sector> sector = hint.heaviest_sector(scratch.data())) by_sector[*sector].push_back(hint);
    if (problem.options.sector == SectorChoice::start && by_sector.size() > 1) return {};
  }

  std::vector<Eigenpair> pairs;
  for (const auto& [sector, hints] : by_sector) {
    const std::unique_ptr<Operator> penalized = problem.make_operator(sector);
    const Index length = penalized->size();
    for (const Hint& hint : hints) {
      Buffer<double> x = blank(length);
      hint.project(sector, x.data());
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
      const SpinContent spin = dynamic_cast<PenalizedHamiltonian&>(*penalized).measure(x.data());
      pairs.push_back({value, residual, sector, std::make_shared<Buffer<double>>(std::move(x)), spin});
    }
  }
  return pairs;
}

class SpinSearch {
 public:
  SpinSearch(Problem& problem, Supervisor& supervisor)
      : problem_(problem),
        options_(problem.options),
        supervisor_(supervisor),
        target_(*options_.spin_square),
        last_misses_(options_.roots, std::numeric_limits<double>::infinity()) {
    const int alpha = problem.basis.alpha().electrons();
    const int beta = problem.basis.beta().electrons();
    const double least_spin = std::abs(alpha - beta) / 2.0;
    const double least_square = least_spin * (least_spin + 1);
    const bool squared = target_ >= least_square + spin_slack;

    // Either form is positive, so that a stronger penalty leaves the locked states the lowest.
    problem.penalty = {squared ? target_ : least_square, first_spin_penalty * problem.energy_unit, squared};

    const double steps = std::round(std::sqrt(target_ + 0.25) - 0.5 - least_spin);
    const double spin = least_spin + steps;
    const double most_spin = std::min(alpha + beta, 2 * problem.basis.orbitals() - alpha - beta) / 2.0;
    if (steps >= 0 && spin <= most_spin && std::abs(spin * (spin + 1) - target_) <= spin_slack) {
      decisive_strength_ = spectral_width(problem.integrals, alpha + beta);
    }
  }
  SpinSearch(const SpinSearch&) = delete;
  SpinSearch& operator=(const SpinSearch&) = delete;
  ~SpinSearch() { supervisor_.choose_saved = nullptr; }

  SearchOutcome run(bool may_strengthen) {
    // A checkpoint comes in the midst of a sector, where no other sector's operator may be made.
    if (options_.callbacks.on_checkpoint && std::isfinite(options_.checkpoint_seconds)) given();
    supervisor_.choose_saved = [this](const std::vector<Eigenpair>& reached) { return better_of(reached); };

    Starts starts = options_.start;
    for (int round = 1;; ++round) {
      SearchOutcome outcome = find_lowest(problem_, starts, supervisor_);
      restore_locked(outcome.pairs);
      if (outcome.stop != Stop::converged) return {better_of(outcome.pairs), outcome.stop};
      if (!may_strengthen || lock_settled(outcome.pairs, round)) return outcome;

      problem_.penalty->strength *= 4;
      if (options_.callbacks.on_note) {
        const std::size_t root = locked().size();
        options_.callbacks.on_note(
            fmt::format("S^2 of root {} misses its target by {:.3g}; the penalty grows to {:.3g}", root,
                        miss(outcome.pairs[root]), problem_.penalty->strength));
      }
      starts.clear();
      for (std::size_t root = 0; root < outcome.pairs.size(); ++root) {
        const bool is_given =
            root >= locked().size() && root < options_.start.size() && options_.sector == SectorChoice::lowest;
        starts.push_back(is_given ? options_.start[root] : bare_state(problem_, outcome.pairs[root]).amplitudes);
      }
    }
  }

 private:
  [[nodiscard]] std::vector<Eigenpair>& locked() const { return problem_.penalty->locked; }
  [[nodiscard]] double miss(const Eigenpair& pair) const { return std::abs(pair.spin.spin_square - target_); }

  /// The search finds the locked states again, but without the residuals and penalties that they were solved with.
  void restore_locked(std::vector<Eigenpair>& pairs) const {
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

  /// A state of pure spin stays as it is until the penalty lifts it above another, which a decisive one must. A mixed
  /// state that barely moves has no more of the target's spin to give.
  [[nodiscard]] bool is_settled(const Eigenpair& pair, double last_miss, int round) const {
    constexpr int usual_rounds = 5;
    if (miss(pair) <= spin_slack) return true;
    if (is_pure(pair.spin) && problem_.penalty->strength < decisive_strength_) return false;
    const double gain = last_miss - miss(pair);
    return round >= usual_rounds || (round > 2 && gain > 1e-6 && gain < 0.01 * miss(pair));
  }

  [[nodiscard]] static bool is_pure(const SpinContent& content) {
    const double spin = std::round(2 * std::sqrt(content.spin_square + 0.25) - 1) / 2;
    return std::abs(spin * (spin + 1) - content.spin_square) < 0.01 && content.variance < 0.1;
  }

  const std::vector<Eigenpair>& given() {
    if (given_) return *given_;
    const std::vector<Eigenpair> set_aside = std::exchange(locked(), {});
    given_ = options_.start.empty() ? std::vector<Eigenpair>() : evaluate_starts(problem_, supervisor_);
    locked() = set_aside;
    return *given_;
  }

  std::vector<Eigenpair> better_of(std::vector<Eigenpair> reached) {
    restore_locked(reached);
    const auto merits = [this](const std::vector<Eigenpair>& pairs) {
      std::vector<Merit> all;
      for (const Eigenpair& pair : pairs) all.emplace_back(pair.energy(), pair.spin.spin_square, target_);
      return all;
    };
    return is_no_worse(merits(reached), merits(given()), 1e-11 * problem_.energy_unit) ? reached : given();
  }

  Problem& problem_;
  const Options& options_;
  Supervisor& supervisor_;
  double target_;
  double decisive_strength_ = 0;  // It lifts all other spins above the target. 0 if no state can have that.
  std::vector<double> last_misses_;
  std::optional<std::vector<Eigenpair>> given_;
};

}  // namespace

SearchOutcome find_with_spin(Problem& problem, Supervisor& supervisor, bool may_strengthen) {
  return SpinSearch(problem, supervisor).run(may_strengthen);
}

Merit::Merit(double energy, std::optional<double> spin_square, std::optional<double> target)
    : miss(target ? std::max(std::abs(spin_square.value() - *target) - spin_slack, 0.0) : 0), energy(energy) {}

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
