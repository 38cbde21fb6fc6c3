#pragma once

#include <optional>
#include <span>

#include "methods/selection/missing_energy.h"
#include "sbd/core/phase.h"
#include "sbd/grow.h"
#include "solver/session.h"

namespace sbd {

/// The steps of selected CI, under the budgets of the whole job. All methods are collective.
class Selector {
 public:
  /// Each cutoff on the way to the user's is this many times the next.
  static constexpr double cutoff_ratio = 3;

  Selector(const Integrals& integrals, const Growth& growth, const Options& options,
           std::shared_ptr<const Communicator> communicator);

  [[nodiscard]] const Integrals& integrals() const { return integrals_; }
  [[nodiscard]] const Options& options() const { return options_; }
  [[nodiscard]] const Communicator& communicator() const { return session_.communicator(); }
  [[nodiscard]] double unit() const { return unit_; }
  [[nodiscard]] const Symmetry& symmetry() const { return symmetry_; }  ///< Even if the options turn it off.

  [[nodiscard]] double last_cutoff() const { return last_cutoff_; }
  [[nodiscard]] double tighter(double cutoff) const { return std::max(cutoff / cutoff_ratio, last_cutoff_); }

  /// Enough for selecting with that cutoff.
  [[nodiscard]] double tolerance_at(double cutoff) const { return std::max(cutoff / 10, options_.tolerance); }

  /// Why the job must end, once a solve or an expansion has said so.
  [[nodiscard]] const std::optional<Stop>& stop() const { return stop_; }
  void stop_for(Stop cause) { stop_ = stop_.value_or(cause); }

  /// Solves in the time that is left, and in the memory beside `held` bytes. Throws MemoryError.
  Result solve(const Basis& list, Options options, const Purpose& purpose, Index held);

  /// The longest list that expanding one of `size` determinants may make, in the memory beside `held` bytes.
  [[nodiscard]] Index longest_expansion(Index size, Index held);

  /// The states' list with their children, up to `size` in all.
  Basis enlarge(std::span<const State> states, double cutoff, Index size);

  std::vector<MissingEnergy> missing_energy(std::span<const State> states, double cutoff);

  /// Gives the result the products, work and seconds of the whole job.
  void charge(Result& result) const;

 private:
  SortedExcitations& excitations();

  Stopwatch clock_;
  const Integrals& integrals_;
  const Options& options_;
  Session session_;
  double unit_;
  double last_cutoff_;
  double truncation_;
  double least_element_;
  Symmetry symmetry_;
  Index excitation_bytes_;
  std::optional<SortedExcitations> excitations_;
  std::optional<Stop> stop_;
  Result costs_;
};

/// The memory that a solved list keeps.
Index held_bytes(const Result& result);

}  // namespace sbd
