#include "sbd/solver/solver.h"

#include <algorithm>

#include "core/threads.h"
#include "device/tuning.h"
#include "methods/pt2/pt2.h"
#include "solver/session.h"
#include "solver/validation.h"

namespace sbd {
namespace {

/// How many solves of a batch run at once.
int concurrent_solves(std::span<const Basis> bases, bool on_gpu) {
  const Index largest = std::ranges::max(bases, {}, &Basis::size).size();
  const Index threads = on_gpu ? std::min<Index>(omp_get_max_threads(), tuning::most_streams) : omp_get_max_threads();
  const bool fills_the_threads =
      !on_gpu && largest <= tuning::one_thread_determinants && std::ssize(bases) >= 2 * threads;
  const bool side_by_side = largest <= tuning::side_by_side_determinants(on_gpu) || fills_the_threads;
  return side_by_side ? static_cast<int>(std::min(std::ssize(bases), threads)) : 1;
}

/// Runs `find`, and then PT2.
template <class Find>
Result complete(Session& session, const Options& options, Find find) {
  return session.timed(options, [&] {
    const Stopwatch clock;
    Result result = find();
    finish_with_pt2(session, result, options, clock);
    return result;
  });
}

Result solve_completely(Session& session, const Basis& basis, const Options& options) {
  validate(session.integrals()->host(), basis, options);
  if (options.pt2) session.expect(options, pt2_work(basis, session.integrals()->symmetry(options), options));
  return complete(session, options, [&] { return session.solve(basis, options); });
}

}  // namespace

struct Solver::Kept {
  Kept(std::shared_ptr<const Integrals> integrals, std::shared_ptr<const Communicator> communicator)
      : session(std::make_shared<SharedIntegrals>(std::move(integrals)), std::move(communicator)) {}

  Session session;
  std::vector<std::shared_ptr<const Wavefunction>> states;
};

Solver::Solver(std::shared_ptr<const Integrals> integrals, std::shared_ptr<const Communicator> communicator)
    : kept_(std::make_unique<Kept>(std::move(integrals), std::move(communicator))) {}
Solver::Solver(Solver&& other) noexcept = default;
Solver& Solver::operator=(Solver&& other) noexcept = default;
Solver::~Solver() = default;

const Integrals& Solver::integrals() const { return kept_->session.integrals()->host(); }

void Solver::set_integrals(std::shared_ptr<const Integrals> integrals) {
  kept_->session.integrals()->replace(std::move(integrals));
}

Result Solver::solve(const Basis& basis, const Options& options) {
  std::vector<std::shared_ptr<const Wavefunction>>& states = kept_->states;
  if (!options.start.empty() || (!states.empty() && !basis.is_same_system(states.front()->basis()))) states.clear();
  Options started = options;
  if (options.start.empty()) started.start = states;
  Result result = solve_completely(kept_->session, basis, started);
  states.clear();
  for (const State& state : result.states) states.push_back(state.amplitudes);
  return result;
}

std::vector<Result> Solver::solve_batch(std::span<const Basis> bases, const Options& options) {
  if (bases.empty()) return {};
  Session& session = kept_->session;
  double determinants = 0;
  for (const Basis& basis : bases) {
    validate(integrals(), basis, options);
    determinants += solve_work(basis, options);
  }
  Site& site = session.site_for(options, determinants);
  Options settled = options;
  settled.backend = site.is_gpu() ? Backend::gpu : Backend::cpu;

  std::vector<Result> results(bases.size());
  const int workers = session.communicator().size() > 1 ? 1 : concurrent_solves(bases, site.is_gpu());
  if (workers == 1) {
    std::ranges::transform(bases, results.begin(),
                           [&](const Basis& basis) { return solve_completely(session, basis, settled); });
    return results;
  }

  // Each worker has a stream of its own, and only reads what this one prepares.
  const DeviceScope scope(site.ordinal());
  static_cast<void>(session.integrals()->symmetry(options));
  static_cast<void>(session.integrals()->on(site.device()));
  site.device().synchronize();
  const auto solve_one = [&](Index i) {
    omp_set_num_threads(1);
    Session own(session.integrals(), serial_communicator());
    results[i] = solve_completely(own, bases[i], settled);
  };
  for_each_on_threads(std::ssize(bases), solve_one, workers);
  return results;
}

Result Solver::evaluate(std::span<const std::shared_ptr<const Wavefunction>> states, const Options& options) {
  return complete(kept_->session, options, [&] { return kept_->session.evaluate(states, options); });
}

std::shared_ptr<const Wavefunction> Solver::apply(const std::shared_ptr<const Wavefunction>& x,
                                                  const Options& options) {
  return kept_->session.apply(x, options);
}

void Solver::forget() {
  kept_->states.clear();
  kept_->session.unload();
}

}  // namespace sbd
