// Heat-bath expansion: the determinants that a solved state says are missing from its basis.
#pragma once

#include <memory>
#include <optional>
#include <span>

#include "sbd/chemistry/integrals.h"
#include "sbd/parallel/communicator.h"
#include "sbd/solver/options.h"

namespace sbd {

class Session;

/// The parents are the determinants J with |c_J|^2 > truncation. Their children are the single and double excitations
/// D with |H_DJ c_J| > cutoff.
struct HeatBathRule {
  std::optional<double> cutoff{};
  double truncation = 0;

  /// The cutoff, which by default is 1e-4, or less if the elements of H are far smaller than a molecule's.
  /// Throws InputError if it or the truncation is negative.
  [[nodiscard]] double cutoff_for(const Integrals& integrals) const;
};

/// The ranks that solved the states call each method together. They share the work, and all get the same list, which is
/// sharded if that of the states is.
class HeatBath {
 public:
  /// The integrals must outlive this. Throws InputError for a negative cutoff or truncation. Of the options, it reads
  /// those of the back end, the ranks, symmetry and memory.
  HeatBath(const Integrals& integrals, const HeatBathRule& rule,
           std::shared_ptr<const Communicator> communicator = serial_communicator(), const Options& options = {});

  /// The parents and their children, or nothing if there is no parent.
  [[nodiscard]] std::optional<Basis> expand(const State& state);

  /// The whole basis of the states, and the children of any of them. If these are too many for a list of
  /// `max_determinants`, those with the largest |H_DJ c_J| are taken.
  [[nodiscard]] Basis enlarge(std::span<const State> states, Index max_determinants);

 private:
  [[nodiscard]] std::optional<Basis> select(std::span<const State> states, bool keep_all, Index most_children);

  double cutoff_;
  double truncation_;
  Options options_;
  std::shared_ptr<Session> session_;
};

}  // namespace sbd
