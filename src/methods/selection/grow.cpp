#include "sbd/grow.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "methods/selection/lists.h"
#include "methods/selection/scout.h"
#include "sbd/basis/subset.h"
#include "sbd/methods/carryover.h"
#include "search/target_search.h"
#include "solver/validation.h"

namespace sbd {
namespace {

using Starts = std::vector<std::shared_ptr<const Wavefunction>>;

const Basis& list_of(const Result& result) { return result.states.front().amplitudes->basis(); }

Starts starts_from(const Result& result) {
  Starts starts;
  for (const State& state : result.states) starts.push_back(state.amplitudes);
  return starts;
}

double energy_sum(const Result& result) {
  return std::transform_reduce(result.states.begin(), result.states.end(), 0.0, std::plus{},
                               std::mem_fn(&State::energy));
}

/// The `size` determinants that the states would miss most. Dropping D costs a state about c_D^2 (H_DD - E).
Basis most_needed(const Integrals& integrals, const Result& result, Index size, double unit) {
  const Basis& list = list_of(result);
  std::vector<double> diagonal(list.size());
#pragma omp parallel for
  for (Index i = 0; i < list.size(); ++i) {
    const Key key = key_of(list, i);
    const auto [alpha, beta] = strings_of(key.data(), list.orbitals());
    diagonal[i] = integrals.constant() + view_of(integrals).diagonal(alpha, beta);
  }
  std::vector<double> costs(list.size());
  for (const State& state : result.states) {
    state.amplitudes->for_each_slab([&](Index first, std::span<const double> slab) {
      for (Index k = 0; k < std::ssize(slab); ++k) {
        costs[first + k] += slab[k] * slab[k] * std::hypot(diagonal[first + k] - state.energy, 0.1 * unit);
      }
    });
  }
  return subset(list, heaviest_determinants(*make_wavefunction(list, std::move(costs)), size));
}

class Grower {
 public:
  Grower(const Integrals& integrals, const Growth& growth, const Options& options,
         const std::shared_ptr<const Communicator>& communicator)
      : selector_(integrals, growth, options, communicator),
        growth_(growth),
        options_(options),
        trial_size_(std::min(growth.max_determinants, std::numeric_limits<Index>::max() / 2) * 2) {}

  Result run(const Basis& basis) {
    Options first = options_;
    const Index most_roots = options_.sector == SectorChoice::start ? std::ssize(options_.start) : basis.size();
    first.roots = static_cast<int>(std::min<Index>({options_.roots, std::max<Index>(most_roots, 1), basis.size()}));
    first.callbacks.on_note = nullptr;
    offer(selector_.solve(united({&basis, 1}), first, {.is_last = false}, 0));

    within_memory([&] {
      if (!selector_.stop()) grow_from_scouted_states();
    });
    within_memory([&] {
      while (search_last_list() && !selector_.stop()) within_memory([&] { settle(selector_.last_cutoff()); });
    });
    selector_.charge(best_);
    best_.stop = selector_.stop().value_or(best_.stop);
    return std::move(best_);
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

  void grow_from_scouted_states() {
    constexpr Index enough_to_judge = 50'000;
    if (options_.callbacks.on_phase) options_.callbacks.on_phase("scouting");
    const Scouted scouted = scout(selector_, list_of(best_), start_irrep(), std::max(trial_size_, enough_to_judge));
    std::vector<Basis> lists{list_of(best_)};
    for (const auto& state : scouted.states) lists.push_back(state->basis());
    Starts starts = starts_from(best_);
    starts.insert(starts.begin(), scouted.states.begin(), scouted.states.end());
    solve_round(united(lists), starts, scouted.cutoff);
    settle(scouted.cutoff);
  }

  [[nodiscard]] std::optional<int> start_irrep() const {
    if (options_.sector != SectorChoice::start || !options_.symmetry) return std::nullopt;
    const Key key = key_of(list_of(best_), heaviest_determinants(*best_.states.front().amplitudes, 1).front());
    const auto [alpha, beta] = strings_of(key.data(), list_of(best_).orbitals());
    return selector_.symmetry().group.irrep_of(alpha) ^ selector_.symmetry().group.irrep_of(beta);
  }

  /// Adds children under a falling cutoff, until hardly any is left or, at the limit of the size, they no longer pay.
  void settle(double cutoff) {
    while (!selector_.stop()) {
      save_if_due();
      if (options_.callbacks.on_phase) options_.callbacks.on_phase("expansion");
      const Index size = list_of(best_).size();
      const bool is_full = size == growth_.max_determinants;
      cutoff = is_full ? selector_.last_cutoff() : selector_.tighter(cutoff);
      const Index longest = selector_.longest_expansion(size, held_bytes(best_));
      const Basis list = selector_.enlarge(best_.states, cutoff, std::min(trial_size_, longest));
      const bool pays = list.size() > size && solve_round(list, starts_from(best_), cutoff);
      const bool has_settled = !pays || list.size() <= size + size / 1000;
      if (list.size() == longest && longest <= growth_.max_determinants) selector_.stop_for(Stop::memory_limit);
      if (has_settled && cutoff == selector_.last_cutoff()) return;
    }
  }

  /// Solves in a list that holds the best one. One that is too long is a trial, which shows what to keep of it.
  /// False if the round has gained little of what the trial had to offer.
  bool solve_round(const Basis& list, const Starts& starts, double cutoff) {
    const bool is_trial = list.size() > growth_.max_determinants;
    Options options = options_;
    options.start = starts;
    options.roots = static_cast<int>(std::min<Index>(options_.roots, list.size()));
    options.callbacks.on_note = nullptr;
    if (cutoff > selector_.last_cutoff()) options.tolerance = selector_.tolerance_at(cutoff);
    if (is_trial) options.callbacks.on_checkpoint = nullptr;
    const Purpose purpose{.is_last = false, .trusts_hints = true};
    Result result = selector_.solve(list, options, purpose, held_bytes(best_));
    if (!is_trial) return offer(std::move(result));

    const double before = energy_sum(best_);
    const double on_offer = before - energy_sum(result);
    const bool is_comparable = best_.states.size() == result.states.size();
    options.start = starts_from(result);
    const Basis kept = most_needed(selector_.integrals(), result, growth_.max_determinants, selector_.unit());
    const Index held = held_bytes(best_) + held_bytes(result);
    if (!offer(selector_.solve(kept, options, purpose, held))) return false;
    return !is_comparable || before - energy_sum(best_) > 0.02 * on_offer + rounding();
  }

  [[nodiscard]] double rounding() const { return 1e-10 * selector_.unit(); }

  [[nodiscard]] std::vector<Merit> merits(const Result& result) const {
    std::vector<Merit> all;
    for (const State& state : result.states) all.emplace_back(state.energy, state.spin_square, options_.spin_square);
    return all;
  }

  /// Takes a round's result unless it is a step back.
  bool offer(Result result) {
    // A longer list is the better one even if its states are higher, which a spin penalty may make them.
    const bool is_longer = best_.states.empty() || list_of(result).size() > list_of(best_).size();
    if (!(is_longer && !selector_.stop() && list_of(result).size() < growth_.max_determinants) &&
        !is_no_worse(merits(result), merits(best_), rounding())) {
      return false;
    }
    best_ = std::move(result);
    if (growth_.on_round) growth_.on_round(rounds_++, best_);
    return true;
  }

  /// Each solve has a clock of its own, and may be too short for a checkpoint.
  void save_if_due() {
    if (!options_.callbacks.on_checkpoint) return;
    if (selector_.communicator().reduced(since_checkpoint_.seconds(), Reduction::max) < options_.checkpoint_seconds)
      return;
    options_.callbacks.on_checkpoint(best_.states);
    since_checkpoint_ = {};
  }

  /// Gives the best list the whole search, the tolerance and the density matrices. True if that finds a lower state
  /// than the rounds have followed.
  bool search_last_list() {
    const bool is_late = selector_.stop() && selector_.stop() != Stop::memory_limit;
    if (is_late && !options_.density_matrices) return false;
    Options options = options_;
    options.start = starts_from(best_);
    if (is_late) options.roots = static_cast<int>(best_.states.size());
    double uncertainty = rounding();
    for (const State& state : best_.states) uncertainty += state.residual;
    const double before = energy_sum(best_);
    const Basis list = list_of(best_);
    best_ = selector_.solve(list, options, {.trusts_hints = is_late}, selector_.stop() ? 0 : held_bytes(best_));
    return energy_sum(best_) < before - uncertainty;
  }

  Selector selector_;
  const Growth& growth_;
  const Options& options_;
  Index trial_size_;
  Result best_;
  int rounds_ = 0;
  Stopwatch since_checkpoint_;
};

}  // namespace

Result grow(const Integrals& integrals, const Basis& basis, const Growth& growth, const Options& options,
            const std::shared_ptr<const Communicator>& communicator) {
  if (growth.max_determinants < std::max<Index>(basis.size(), options.roots)) {
    throw InputError(fmt::format("a list of at most {} determinants cannot hold the {} of the start and {} roots",
                                 growth.max_determinants, basis.size(), options.roots));
  }
  validate(integrals, options);
  return Grower(integrals, growth, options, communicator).run(basis);
}

}  // namespace sbd
