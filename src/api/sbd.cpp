#include "sbd/sbd.h"

#include <omp.h>

#include <algorithm>
#include <exception>

#include "sbd/flags/use_nccl.h"
#include "session.h"

namespace sbd {
namespace {

/// How many solves run at once. A small one leaves most of a GPU idle between its launches, and scales poorly over
/// threads.
int concurrent_solves(std::span<const Basis> bases, bool on_gpu) {
  const Index largest = std::ranges::max(bases, {}, &Basis::size).size();
  const Index threads = omp_get_max_threads();
  if (on_gpu) return largest <= 2'000'000 ? static_cast<int>(std::min({std::ssize(bases), threads, Index{8}})) : 1;
  const bool fills_the_threads = largest <= 1'000'000 && std::ssize(bases) >= 2 * threads;
  return largest <= 20'000 || fills_the_threads ? static_cast<int>(std::min(std::ssize(bases), threads)) : 1;
}

}  // namespace

Result solve(const Integrals& integrals, const Basis& basis, const Options& options,
             const std::shared_ptr<const Communicator>& communicator) {
  validate(integrals, basis, options);
  return Session(integrals, basis, options, communicator).solve();
}

std::vector<Result> solve_batch(const Integrals& integrals, std::span<const Basis> bases, const Options& options) {
  if (bases.empty()) return {};
  Index determinants = 0;
  for (const Basis& basis : bases) {
    validate(integrals, basis, options);
    determinants += basis.size();
  }
  const Placement placement(options, determinants, serial_communicator());
  const bool on_gpu = placement.device().gpu() != nullptr;
  const Prepared prepared{usable_symmetry(integrals, options), DeviceIntegrals(placement.device(), integrals)};
  placement.device().synchronize();
  Options settled = options;
  settled.backend = on_gpu ? Backend::gpu : Backend::cpu;

  std::vector<Result> results(bases.size());
  std::vector<std::exception_ptr> failures(bases.size());
  const auto solve_one = [&](std::size_t i) {
    results[i] = Session(integrals, bases[i], settled, serial_communicator(), &prepared).solve();
  };
  if (const int workers = concurrent_solves(bases, on_gpu); workers == 1) {
    for (std::size_t i = 0; i < bases.size(); ++i) solve_one(i);
  } else {
#pragma omp parallel for schedule(dynamic) num_threads(workers)
    for (std::size_t i = 0; i < bases.size(); ++i) {
      omp_set_num_threads(1);
      try {
        solve_one(i);
      } catch (...) {
        failures[i] = std::current_exception();
      }
    }
  }
  for (const std::exception_ptr& failure : failures) {
    if (failure) std::rethrow_exception(failure);
  }
  return results;
}

Plan plan(const Integrals& integrals, const Basis& basis, const Options& options, int ranks) {
  validate(integrals, basis, options);
  const bool elsewhere = options.backend == Backend::gpu && options.max_memory > 0 && !gpu_available();
  std::optional<Placement> here;
  if (!elsewhere) here.emplace(options, basis.size(), serial_communicator());
  const bool on_gpu = elsewhere || here->device().gpu() != nullptr;
  Plan plan = make_plan(integrals, usable_symmetry(integrals, options), basis, options, on_gpu, ranks, [&] {
                return options.max_memory > 0 ? options.max_memory : here->available_bytes(options);
              }).plan;
  plan.device = elsewhere ? "not present" : here->device().name();
  plan.transport = ranks == 1 ? "none" : on_gpu && build::use_nccl ? "NCCL" : "MPI";
  return plan;
}

double seconds_per_product(const Integrals& integrals, const Basis& basis, const Options& options,
                           const std::shared_ptr<const Communicator>& communicator) {
  validate(integrals, basis, options);
  return Session(integrals, basis, options, communicator).seconds_per_product();
}

bool gpu_available() { return gpu_count() > 0; }

void release_cached_memory() { release_idle_memory(); }

}  // namespace sbd
