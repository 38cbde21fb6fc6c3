#include "methods/selection/grower.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "methods/selection/extrapolation.h"
#include "methods/selection/growth_rule.h"
#include "methods/selection/lists.h"
#include "methods/selection/scout.h"
#include "sbd/methods/carryover.h"
#include "solver/callback_supervisor.h"

namespace sbd {
namespace {

Starts starts_from(const Result& result) {
  Starts starts;
  for (const State& state : result.states) starts.push_back(state.amplitudes);
  return starts;
}

double energy_sum(const Result& result) {
  return std::transform_reduce(result.states.begin(), result.states.end(), 0.0, std::plus{},
                               std::mem_fn(&State::energy));
}

Round round_of(const Result& result, double seconds) {
  Round round{basis_of(result).size(), {}, {}, seconds, result.counters};
  for (const State& state : result.states) {
    round.energies.push_back(state.energy);
    if (result.states.back().pt2) round.pt2.push_back(*state.pt2);
  }
  return round;
}

class Grower {
 public:
  Grower(Selector& selector, const Growth& growth, std::vector<Round> rounds)
      : selector_(selector),
        growth_(growth),
        options_(selector.options()),
        rule_(growth.product ? make_product_rule(selector, growth) : make_list_rule(selector, growth)),
        rounds_(std::move(rounds)),
        earlier_rounds_(std::ssize(rounds_)) {}

  Grown run(const Basis& start) {
    solve_start(rule_->joined(start, {}));
    within_memory([&] {
      if (!selector_.stop()) grow_from_scouted_states();
    });
    within_memory([&] {
      while (search_last_basis() && !selector_.stop()) within_memory([&] { settle(selector_.last_cutoff()); });
    });
    selector_.finish(best_);
    rounds_.back() = round_of(best_, rounds_.back().seconds + since_round_.seconds());
    std::vector<Extrapolation> extrapolations = extrapolate_all();
    return {std::move(best_), std::move(rounds_), std::move(extrapolations)};
  }

 private:
  /// Until there are states for all roots, there is no result to end with.
  template <class Work>
  void within_memory(Work work) {
    try {
      work();
    } catch (const MemoryError&) {
      if (std::ssize(best_.states) < options_.roots) throw;
      selector_.stop_for(Stop::memory_limit);
    }
  }

  [[nodiscard]] Options round_options(const Basis& basis, Starts starts) const {
    Options options = options_;
    options.start = std::move(starts);
    options.roots = static_cast<int>(std::min<Index>(options_.roots, basis.size()));
    options.callbacks.on_note = nullptr;
    return options;
  }

  void solve_start(const Basis& basis) {
    Options options = round_options(basis, options_.start);
    if (options_.sector == SectorChoice::start)
      options.roots = std::clamp(static_cast<int>(options_.start.size()), 1, options.roots);
    if (options.backend == Backend::gpu && basis.size() == 1)
      options.backend = Backend::automatic;  // It may still be starting.
    Result result = selector_.solve(basis, options, {.is_last = false}, 0);
    offer(rule_->size(basis) > rule_->most() ? trimmed(result, rule_->most(), options) : std::move(result), true);
  }

  void grow_from_scouted_states() {
    constexpr Index enough_to_judge = 50'000;
    notify(options_.callbacks.on_phase, "scouting");
    const Index most = growth_.product ? enough_to_judge : std::max(rule_->most_in_trial(), enough_to_judge);
    const Scouted scouted = scout(selector_, basis_of(best_), start_irrep(), most);
    Starts starts = starts_from(best_);
    starts.insert(starts.begin(), scouted.states.begin(), scouted.states.end());
    solve_round(rule_->joined(basis_of(best_), scouted.states), starts, scouted.cutoff, false);
    settle(scouted.cutoff);
  }

  [[nodiscard]] std::optional<int> start_irrep() const {
    if (options_.sector != SectorChoice::start || !options_.symmetry) return std::nullopt;
    const Basis& basis = basis_of(best_);
    const Key key = key_of(basis, basis.read(heaviest_determinants(*best_.states.front().amplitudes, 1)).front());
    const auto [alpha, beta] = strings_of(key.data(), basis.orbitals());
    return selector_.symmetry().group.irrep_of(alpha) ^ selector_.symmetry().group.irrep_of(beta);
  }

  /// Enlarges the basis under a falling cutoff, until that hardly changes it or, at the limit of its size, no longer
  /// pays.
  void settle(double cutoff) {
    while (!selector_.stop()) {
      save_if_due();
      if (options_.pt2 && is_solved_fully_ && rounds_.back().pt2.empty()) {  // It was not the last after all.
        selector_.correct(best_, rough_error(), 0);
        rounds_.back() = round_of(best_, rounds_.back().seconds);
      }
      notify(options_.callbacks.on_phase, "expansion");
      const Index size = basis_of(best_).size();
      cutoff = is_full_ ? selector_.last_cutoff() : selector_.tighter(cutoff);
      const auto [basis, fills_memory] = rule_->enlarged(best_, cutoff);
      const bool is_last_cutoff = cutoff == selector_.last_cutoff();
      const double before = energy_sum(best_);

      // Each round at one cutoff adds about a tenth of what the one before did, and a child gains about cutoff^2 /
      // unit.
      const bool may_be_last = is_last_cutoff && basis.size() <= size + size / 30;
      const bool pays =
          basis.size() > size && !selector_.stop() && solve_round(basis, starts_from(best_), cutoff, may_be_last);
      const bool has_settled = may_be_last && before - energy_sum(best_) <
                                                  cutoff * cutoff / selector_.unit() * static_cast<double>(size) / 10;
      if (fills_memory) selector_.stop_for(Stop::memory_limit);
      if (has_settled || (is_last_cutoff && !pays)) return;
    }
  }

  Result trimmed(const Result& result, Index size, Options options) {
    const Basis kept = rule_->most_needed(result, size);
    options.start = starts_from(result);
    options.roots = static_cast<int>(std::min<Index>(options.roots, kept.size()));
    options.callbacks.on_checkpoint = nullptr;
    const Index held = held_bytes(best_) + (&result == &best_ ? 0 : held_bytes(result));
    return selector_.solve(kept, options, {.is_last = false, .trusts_hints = true}, held);
  }

  /// Solves in a basis that holds the best one. One that is too large is a trial, which shows what to keep of it.
  /// False if the round has gained little of what the trial had to offer.
  bool solve_round(const Basis& basis, const Starts& starts, double cutoff, bool may_be_last) {
    const Phase phase("round");
    const bool is_trial = rule_->size(basis) > rule_->most();
    if (may_be_last && !is_trial) {
      Result result = solve_fully(basis);
      return offer(std::move(result), !selector_.stop(), true);
    }
    Options options = round_options(basis, starts);
    options.tolerance = selector_.tolerance_at(cutoff);
    if (is_trial) options.callbacks.on_checkpoint = nullptr;
    Result result = selector_.solve(basis, options, {.is_last = false, .trusts_hints = true}, held_bytes(best_));
    if (!is_trial) return offer(std::move(result), rule_->size(basis) < rule_->most() && !selector_.stop());

    is_full_ = true;
    const double before = energy_sum(best_);
    const double on_offer = before - energy_sum(result);
    const std::size_t states = best_.states.size();
    const std::size_t trial_states = result.states.size();
    result = trimmed(result, rule_->most(), options);
    if (!offer(std::move(result), false)) return false;
    return best_.states.size() > states ||
           (states == trial_states && before - energy_sum(best_) > 0.02 * on_offer + rounding());
  }

  [[nodiscard]] double rounding() const { return 1e-10 * selector_.unit(); }

  /// Takes a round's result unless it is a step back. A spin penalty may raise the states of a basis that has only
  /// grown, so that is the better one in any case.
  bool offer(Result result, bool has_only_grown, bool is_solved_fully = false) {
    const bool is_larger = best_.states.empty() || basis_of(result).size() > basis_of(best_).size();
    if (!(is_larger && has_only_grown) && !is_no_worse(merits_of(result.states, options_.spin_square),
                                                       merits_of(best_.states, options_.spin_square), rounding()))
      return false;
    best_ = std::move(result);
    is_solved_fully_ = is_solved_fully;
    if (options_.pt2 && !is_solved_fully) selector_.correct(best_, rough_error(), 0);
    rounds_.push_back(round_of(best_, std::exchange(since_round_, {}).seconds()));
    if (growth_.on_round) growth_.on_round(static_cast<int>(rounds_.size()) - 1, best_);
    return true;
  }

  /// About a hundredth of the next correction.
  [[nodiscard]] double rough_error() const {
    double last = selector_.unit();
    for (const Round& round : rounds_) {
      if (!round.pt2.empty() && !round.pt2.front().intruder) last = std::abs(round.pt2.front().correction);
    }
    return std::max(std::min(last, 0.1 * selector_.unit()) / 300, options_.pt2_error);
  }

  /// Each solve has a clock of its own, and may be too short for a checkpoint.
  void save_if_due() {
    if (!options_.callbacks.on_checkpoint) return;
    if (selector_.communicator().reduced(since_checkpoint_.seconds(), Reduction::max) < options_.checkpoint_seconds)
      return;
    options_.callbacks.on_checkpoint(best_.states);
    since_checkpoint_ = {};
  }

  /// With the whole search, the tolerance and the density matrices.
  Result solve_fully(const Basis& basis) {
    Options options = options_;
    options.start = starts_from(best_);
    const bool is_late = selector_.is_out_of_time();
    if (is_late) options.roots = static_cast<int>(best_.states.size());
    return selector_.solve(basis, options, {.trusts_hints = is_late}, selector_.stop() ? 0 : held_bytes(best_));
  }

  /// True if solving the best basis fully finds a lower state than the rounds have followed.
  bool search_last_basis() {
    if (is_solved_fully_ || (selector_.is_out_of_time() && !options_.density_matrices)) return false;
    const Phase phase("last solve");
    double uncertainty = rounding();
    for (const State& state : best_.states) uncertainty += state.residual;
    const double before = energy_sum(best_);
    best_ = solve_fully(Basis(basis_of(best_)));
    is_solved_fully_ = true;
    return energy_sum(best_) < before - uncertainty;
  }

  /// Where the rounds give too few points, as after a long scouting or a restart, parts of the last basis give them.
  std::vector<Extrapolation> extrapolate_all() {
    std::vector<Round> points(rounds_.begin() + earlier_rounds_, rounds_.end());
    const std::size_t states = points.back().pt2.size();
    const auto lacks_points = [&] {
      for (std::size_t state = 0; state < states; ++state) {
        if (points.back().pt2[state].correction < -rounding() && rounds_to_fit(points, state).size() < 3) return true;
      }
      return false;
    };
    if (lacks_points()) {
      const Phase phase("extrapolation");
      points = {points.back()};
      Options options = round_options(basis_of(best_), {});
      options.callbacks.on_iteration = nullptr;
      for (Index size = rule_->size(basis_of(best_));
           lacks_points() && points.size() < 6 && !selector_.is_out_of_time();) {
        size = growth_.product ? size * 3 / 5 : size / 3;
        if (size < 4 * std::ssize(best_.states)) break;
        try {
          Result part = trimmed(best_, size, options);
          selector_.correct(part, 6 * rough_error(), held_bytes(best_));
          points.insert(points.begin(), round_of(part, 0));
        } catch (const MemoryError&) {
          break;
        }
      }
    }
    std::vector<Extrapolation> extrapolations;
    for (std::size_t state = 0; state < states; ++state)
      extrapolations.push_back(extrapolate(points, state, best_.states[state], selector_.unit()));
    return extrapolations;
  }

  Selector& selector_;
  const Growth& growth_;
  const Options& options_;
  std::unique_ptr<GrowthRule> rule_;
  std::vector<Round> rounds_;
  Index earlier_rounds_;  // In other orbitals.
  Result best_;
  bool is_solved_fully_ = false;
  bool is_full_ = false;
  Stopwatch since_round_;
  Stopwatch since_checkpoint_;
};

}  // namespace

std::vector<Merit> merits_of(std::span<const State> states, std::optional<double> spin_square) {
  std::vector<Merit> merits;
  for (const State& state : states) merits.emplace_back(state.energy, state.spin_square, spin_square);
  return merits;
}

Grown grow_in_fixed_orbitals(Selector& selector, const Basis& start, const Growth& growth, std::vector<Round> rounds) {
  return Grower(selector, growth, std::move(rounds)).run(start);
}

}  // namespace sbd
