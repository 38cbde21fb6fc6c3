#include "sbd/sbd.h"

#include "flags/use_nccl.h"
#include "solver/planning.h"
#include "solver/session.h"
#include "solver/validation.h"

namespace sbd {

Result solve(const Integrals& integrals, const Basis& basis, const Options& options,
             const std::shared_ptr<const Communicator>& communicator) {
  return Solver(borrowed(integrals), communicator).solve(basis, options);
}

std::vector<Result> solve_batch(const Integrals& integrals, std::span<const Basis> bases, const Options& options) {
  return Solver(borrowed(integrals)).solve_batch(bases, options);
}

Result evaluate(const Integrals& integrals, std::span<const std::shared_ptr<const Wavefunction>> states,
                const Options& options, const std::shared_ptr<const Communicator>& communicator) {
  return Solver(borrowed(integrals), communicator).evaluate(states, options);
}

Plan plan(const Integrals& integrals, const Basis& basis, const Options& options, int ranks) {
  validate(integrals, basis, options);
  Session session(std::make_shared<SharedIntegrals>(borrowed(integrals)), serial_communicator());
  const bool elsewhere = options.backend == Backend::gpu && options.max_memory > 0 && !gpu_available();
  Site* here = elsewhere ? nullptr : &session.site_for(options, solve_work(basis, options));
  const bool on_gpu = elsewhere || here->is_gpu();
  const SubspaceRequest request = subspace_request(*session.integrals(), basis, options, on_gpu, ranks);
  const auto available_bytes = [&] { return options.max_memory > 0 ? options.max_memory : here->available_bytes(); };
  const std::shared_ptr<Device> host = borrow_device(cpu_ordinal);
  const Team counters(*host, serial_communicator(), complete_grid({}, 1));
  Plan plan = plan_solve(counters, *session.integrals(), basis, options, request,
                         *make_blueprint(counters, basis, request), available_bytes)
                  .plan;
  plan.device = elsewhere ? "not present" : here->device().name();
  plan.transport = ranks == 1 ? "none" : on_gpu && build::use_nccl ? "NCCL" : "MPI";
  return plan;
}

double seconds_per_product(const Integrals& integrals, const Basis& basis, const Options& options,
                           const std::shared_ptr<const Communicator>& communicator) {
  return Session(std::make_shared<SharedIntegrals>(borrowed(integrals)), communicator)
      .seconds_per_product(basis, options);
}

bool gpu_available() { return gpu_count() > 0; }

void release_cached_memory() { release_idle_memory(); }

}  // namespace sbd
