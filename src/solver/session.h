#pragma once

#include <future>
#include <map>
#include <memory>

#include "device/site.h"
#include "models/electronic/integrals/sorted_excitations.h"
#include "models/electronic/model.h"
#include "solver/shared_integrals.h"
#include "solver/workplace.h"

namespace sbd {

/// How a solve on the way to a result may differ from the last one.
struct Purpose {
  bool is_last = true;        ///< Density matrices are planned for either way, but computed only then.
  bool trusts_hints = false;  ///< See SearchRequest.
  bool may_strengthen_penalty = true;
};

/// The work of a solve, in determinants of a product.
double solve_work(const Basis& basis, const Options& options);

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

  /// The device for the work of solving so many determinants of a product. All ranks choose the same back end.
  Site& site_for(const Options& options, double determinants);

  /// If so much work lies ahead that it pays, starts the GPU while the CPU goes on.
  void expect(const Options& options, double determinants);

  /// Neither computes PT2.
  Result solve(const Basis& basis, const Options& options, const Purpose& purpose = {});
  Result evaluate(std::span<const std::shared_ptr<const Wavefunction>> states, const Options& options);
  std::shared_ptr<const Wavefunction> apply(const std::shared_ptr<const Wavefunction>& x, const Options& options);

  /// The median wall time of one FP64 product with H in the sector with the lowest screen.
  double seconds_per_product(const Basis& basis, const Options& options);

  /// Gives the result that work() returns the times of all its phases, if the options ask for them.
  template <class Work>
  auto timed(const Options& options, Work work) {
    if (!options.timings) return work();
    const PhaseTimer timer([this] { synchronize(); });
    auto result = work();
    result.timings = gather_timings(timer.rows());
    return result;
  }

  /// A place for so much work, beside the `held` bytes of the caller. It frees the tables of the last basis. The
  /// options and the clock must outlive it.
  Workplace workplace(const Options& options, double determinants, const Stopwatch& clock, Index held);

  /// At least those with elements above `least`. Their memory is taken from the workplace's, and they stay for the next
  /// call.
  SortedExcitations& excitations(Workplace& place, double least);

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
  Plan load(Site& site, const Basis& basis, const Options& options, bool is_search = false);

  struct KeptExcitations {
    SortedExcitations tables;
    PointGroup group;
    double least;
    Index integrals_version;
    Index bytes;
  };

  void synchronize();
  [[nodiscard]] std::vector<Timing> gather_timings(const std::vector<PhaseTimer::Row>& rows) const;
  void measure_all(std::span<const Eigenpair> pairs, const Options& options, bool density_matrices, Result& result);

  Ranks ranks_;
  std::future<void> gpu_start_;
  std::map<int, Site> sites_;  // By ordinal.
  std::shared_ptr<SharedIntegrals> integrals_;
  std::unique_ptr<Loaded> loaded_;
  std::unique_ptr<KeptExcitations> excitations_;
};

}  // namespace sbd
