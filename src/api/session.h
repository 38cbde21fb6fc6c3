#pragma once

#include <memory>
#include <optional>

#include "sbd/core/phase.h"
#include "sbd/solver/memory_plan.h"
#include "sbd/solver/placement.h"
#include "sbd/solver/problem.h"

namespace sbd {

/// Throws InputError for arguments that no solve could use.
void validate_options(const Integrals& integrals, const Options& options);
void validate(const Integrals& integrals, const Basis& basis, const Options& options);

Symmetry usable_symmetry(const Integrals& integrals, const Options& options);

/// Without the names of the device and the transport. `available_bytes` is asked only if the problem is large.
MemoryPlan make_plan(const Integrals& integrals, const Symmetry& symmetry, const Basis& basis, const Options& options,
                     bool on_gpu, int ranks, const std::function<Index()>& available_bytes);

/// What the solves of a batch or of a growing list share.
struct Prepared {
  Symmetry symmetry;
  std::optional<DeviceIntegrals> integrals{};  ///< If they all run on one device.
};

/// How a solve on the way to a result may differ from the last one.
struct Purpose {
  bool is_last = true;         ///< Density matrices are planned for either way, but computed only then.
  bool trusts_starts = false;  ///< See Problem.
  bool may_strengthen_penalty = true;
};

/// One solve, from its set-up to its result. Collective.
class Session {
 public:
  Session(const Integrals& integrals, const Basis& basis, const Options& options,
          std::shared_ptr<const Communicator> communicator, const Prepared* prepared = nullptr);

  Result solve(const Purpose& purpose = {});
  double seconds_per_product();

 private:
  [[nodiscard]] std::unique_ptr<SharedMemory> open_shared_memory(const Blueprint& blueprint) const;
  void choose_graphs();
  [[nodiscard]] Problem problem() const;
  [[nodiscard]] std::vector<Timing> timings() const;

  Stopwatch clock_;
  const Integrals& integrals_;
  const Basis& basis_;
  const Options& options_;
  Placement placement_;
  std::optional<PhaseTimer> timer_;
  Symmetry symmetry_;
  Plan plan_;
  std::optional<Team> team_;
  std::optional<DeviceIntegrals> own_integrals_;
  std::unique_ptr<Subspace> subspace_;
};

}  // namespace sbd
