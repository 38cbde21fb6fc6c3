#pragma once

#include <optional>
#include <span>

#include "methods/pt2/product_pt2.h"
#include "methods/pt2/pt2.h"
#include "methods/selection/children.h"
#include "methods/selection/missing_energy.h"
#include "sbd/grow.h"

namespace sbd {

inline const Basis& basis_of(const Result& result) { return result.states.front().amplitudes->basis(); }

/// The steps of selected CI, under the budgets of the whole job. All methods are collective.
class Selector {
 public:
  /// Each cutoff on the way to the last is this many times the next.
  static constexpr double cutoff_ratio = 3;

  /// The arguments must outlive it.
  Selector(Session& session, const HeatBathRule& rule, const Options& options, const Stopwatch& clock);

  [[nodiscard]] const Integrals& integrals() const { return session_.integrals()->host(); }
  [[nodiscard]] const Options& options() const { return options_; }
  [[nodiscard]] const Communicator& communicator() const { return session_.communicator(); }
  [[nodiscard]] double unit() const { return session_.integrals()->unit(); }
  [[nodiscard]] const Symmetry& symmetry() const { return symmetry_; }  ///< Even if the options turn it off.

  [[nodiscard]] double last_cutoff() const { return last_cutoff_; }
  [[nodiscard]] double tighter(double cutoff) const;

  /// Enough for selecting with that cutoff.
  [[nodiscard]] double tolerance_at(double cutoff) const { return std::max(cutoff / 10, options_.tolerance); }

  /// Why the job must end, once a step has said so.
  [[nodiscard]] const std::optional<Stop>& stop() const { return stop_; }
  [[nodiscard]] bool is_out_of_time() const { return stop_ && stop_ != Stop::memory_limit; }
  void stop_for(Stop cause) { stop_ = is_out_of_time() ? stop_ : cause; }

  /// Solves in the time that is left, and in the memory beside `held` bytes. Throws MemoryError.
  Result solve(const Basis& basis, Options options, const Purpose& purpose, Index held);

  /// The longest list that expanding one of `size` determinants may make, in the memory beside `held` bytes.
  [[nodiscard]] Index longest_expansion(Index size, Index held);

  /// For work on a list between solves, which frees the tables of the last one.
  [[nodiscard]] Workplace workplace(const Basis& list, Index held);

  /// The same where the work is so light that it never waits for a GPU to start.
  [[nodiscard]] Workplace light_workplace(const Basis& list, Index held);

  /// Calls use(team, the best children of the states' list), unless the job is stopped meanwhile.
  void with_children(std::span<const State> states, double cutoff, Index most, Index held,
                     const std::function<void(const Team&, ScoredKeys)>& use);

  /// The states' list with their children, up to `size` in all.
  Basis enlarge(std::span<const State> states, double cutoff, Index size, Index held);

  /// For a state over a product; none if the job is stopped meanwhile.
  std::array<ScoredStrings, 2> outside_strings(const State& state, Index most, Index held);

  std::vector<MissingEnergy> missing_energy(std::span<const State> states, double cutoff);

  /// Gives the states their PT2 to that error, unless the job is stopped or the memory too small.
  void correct(Result& result, double error, Index held);

  /// The same to the user's error, as the last step of a solve.
  void finish(Result& result);

  /// The products, work and seconds of all solves and of PT2.
  [[nodiscard]] const Result& costs() const { return costs_; }

 private:
  [[nodiscard]] Workplace host_workplace(Index held);

  Session& session_;
  const Options& options_;
  const Stopwatch& clock_;
  double last_cutoff_;
  double truncation_;
  double least_element_;
  Symmetry symmetry_;
  Options on_host_;
  Options for_light_work_;
  std::optional<Stop> stop_;
  Result costs_;
};

/// Adds the products, work and seconds of a result to those of `costs`.
void add_costs(const Result& result, Result& costs);

}  // namespace sbd
