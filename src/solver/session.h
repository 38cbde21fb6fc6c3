#pragma once

#include <map>
#include <memory>

#include "device/site.h"
#include "models/electronic/model.h"
#include "solver/shared_integrals.h"

namespace sbd {

/// How a solve on the way to a result may differ from the last one.
struct Purpose {
  bool is_last = true;        ///< Density matrices are planned for either way, but computed only then.
  bool trusts_hints = false;  ///< See SearchRequest.
  bool may_strengthen_penalty = true;
};

/// What a Solver, or a method of many solves, works with: the ranks' devices, and the model of the last basis. All
/// methods are collective, and check their arguments.
class Session {
 public:
  Session(std::shared_ptr<SharedIntegrals> integrals, std::shared_ptr<const Communicator> communicator)
      : ranks_(std::move(communicator)), integrals_(std::move(integrals)) {}
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  ~Session() { unload(); }

  [[nodiscard]] const Communicator& communicator() const { return *ranks_.all(); }
  [[nodiscard]] const std::shared_ptr<SharedIntegrals>& integrals() const { return integrals_; }

  /// The device for so many determinants. All ranks choose the same back end.
  Site& site_for(const Options& options, Index determinants);

  Result solve(const Basis& basis, const Options& options, const Purpose& purpose = {});
  std::shared_ptr<const Wavefunction> apply(const std::shared_ptr<const Wavefunction>& x, const Options& options);

  /// The median wall time of one FP64 product with H in the sector with the lowest screen.
  double seconds_per_product(const Basis& basis, const Options& options);

  /// Frees the tables of the last basis.
  void unload();

 private:
  /// A model, with all that decides whether it serves the next solve.
  struct Loaded {
    Basis basis;
    SubspaceRequest request;
    int ordinal;
    Index max_memory;
    bool shared_memory;
    std::unique_ptr<SubspaceBlueprint> blueprint;
    std::unique_ptr<ElectronicModel> model{};
    Index integrals_version = 0;
    Index bytes = 0;  ///< That the model holds on its device.
  };

  /// Plans, and leaves the model of the basis in `loaded_`. The site must be current.
  Plan load(Site& site, const Basis& basis, const Options& options);

  Ranks ranks_;
  std::map<int, Site> sites_;  // By ordinal.
  std::shared_ptr<SharedIntegrals> integrals_;
  std::unique_ptr<Loaded> loaded_;
};

}  // namespace sbd
