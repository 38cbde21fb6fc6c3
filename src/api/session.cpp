#include "session.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "sbd/chemistry/energy_scale.h"
#include "sbd/core/error.h"
#include "sbd/flags/debug.h"
#include "sbd/flags/use_cuda_graphs.h"
#include "sbd/flags/use_thrust_nosync.h"
#include "sbd/hamiltonian/shared_exchange.h"
#include "sbd/observables/measure.h"
#include "sbd/solver/screen.h"
#include "sbd/solver/spin_search.h"

namespace sbd {
namespace {

template <class Callback, class... Arguments>
void notify(const Callback& callback, const Arguments&... arguments) {
  if (callback) callback(arguments...);
}

void require(bool condition, const std::string& message) {
  if (!condition) throw InputError(message);
}

/// Single precision costs two more products per solve. That pays once they outweigh the launches and the vector passes,
/// and not within a budget of a few products.
bool mixed_precision_pays(const Basis& basis, const Options& options, const Setting& setting) {
  if (options.precision != Precision::mixed) return options.precision == Precision::always_mixed;
  if (options.max_products > 0 && options.max_products < Index{50} * options.roots) return false;
  const Index irreps = setting.symmetry.group.irreps;
  return basis.size() / irreps >= (setting.on_gpu ? 500'000 : 100'000);
}

}  // namespace

void validate(const Integrals& integrals, const Basis& basis, const Options& options) {
  require(
      integrals.orbitals() == basis.orbitals(),
      fmt::format("the integrals have {} orbitals, but the strings have {}", integrals.orbitals(), basis.orbitals()));
  validate_options(integrals, options);
  require(options.roots <= basis.size(),
          fmt::format("{} roots were asked for, but there are only {} determinants", options.roots, basis.size()));
}

void validate_options(const Integrals& integrals, const Options& options) {
  require(options.tolerance >= 0, fmt::format("the tolerance is {}; it must not be negative", options.tolerance));
  require(options.roots >= 1 && options.roots <= max_roots,
          fmt::format("{} roots were asked for; the limits are 1 and {}", options.roots, max_roots));
  require(options.search_space >= 0 && options.search_space <= 1000, "the search space must be at most 1000 vectors");
  require(options.max_products >= 0 && options.max_memory >= 0 && options.max_seconds >= 0,
          "limits on products, memory and time must not be negative");
  require(std::ranges::count(options.start, nullptr) == 0, "a start vector is null");
  if (!options.spin_square) return;
  require(integrals.restricted(), "S^2 is not available for unrestricted integrals, so it cannot be targeted");
  require(std::isfinite(*options.spin_square) && *options.spin_square >= 0, "the target of S^2 must not be negative");
}

Symmetry usable_symmetry(const Integrals& integrals, const Options& options) {
  if (!options.symmetry) return {PointGroup::trivial(integrals.orbitals()), false};
  // Integrals of 2-norm v move a residual by a few v, and an energy by v^2 / gap, or by v if two sectors are
  // degenerate.
  const double unit = energy_unit(integrals);
  const double negligible = std::min(scaled_tolerance(options.tolerance, unit) / 100, 5e-9 * unit);
  return {find_point_group(integrals, negligible), integrals.restricted()};
}

MemoryPlan make_plan(const Integrals& integrals, const Symmetry& symmetry, const Basis& basis, const Options& options,
                     bool on_gpu, int ranks, const std::function<Index()>& available_bytes) {
  Setting setting{symmetry, complete_grid(options.grid, ranks), options.engine, on_gpu};
  setting.mixed_precision = mixed_precision_pays(basis, options, setting);
  MemoryPlan planned = plan_memory(integrals, basis, options, setting, available_bytes);
  planned.plan.tolerance = scaled_tolerance(options.tolerance, energy_unit(integrals));
  return planned;
}

Session::Session(const Integrals& integrals, const Basis& basis, const Options& options,
                 std::shared_ptr<const Communicator> communicator, const Prepared* prepared)
    : integrals_(integrals),
      basis_(basis),
      options_(options),
      placement_(options, basis.size(), std::move(communicator)) {
  Device& device = placement_.device();
  const Communicator& host = *placement_.host();
  device.memory()->reset_peak();
  if (options.timings) timer_.emplace([&device] { device.synchronize(); });
  const Phase phase("set-up");

  symmetry_ = prepared != nullptr ? prepared->symmetry : usable_symmetry(integrals, options);
  const MemoryPlan planned = make_plan(integrals, symmetry_, basis, options, device.gpu() != nullptr, host.size(),
                                       [&] { return placement_.available_bytes(options); });
  plan_ = planned.plan;
  plan_.device = device.name();
  team_.emplace(device, placement_.host(), plan_.grid, open_shared_memory(*planned.blueprint));
  plan_.transport = team_->all().name() + (team_->shared_memory() != nullptr ? " and shared memory" : "");
  choose_graphs();
  notify(options.callbacks.on_plan, plan_);
  if (plan_.tolerance < options.tolerance) {
    notify(options.callbacks.on_note,
           fmt::format("the elements of H are of the order of {:.1e}, so the tolerance is {:.1e}",
                       energy_unit(integrals), plan_.tolerance));
  }

  notify(options.callbacks.on_phase, "set-up");
  host.run_together([&] {
    subspace_ = planned.blueprint->build(*team_, prepared != nullptr && prepared->integrals
                                                     ? *prepared->integrals
                                                     : own_integrals_.emplace(device, integrals));
  });
}

std::unique_ptr<SharedMemory> Session::open_shared_memory(const Blueprint& blueprint) const {
  const Grid& grid = plan_.grid;
  if (!options_.shared_memory || placement_.device().gpu() != nullptr || grid.alpha * grid.beta == 1) return nullptr;
  const Index slot_bytes = blueprint.footprint().largest_panel_bytes;
  return slot_bytes == 0 ? nullptr : SharedMemory::open(placement_.host(), SharedExchange::slots(grid), slot_bytes);
}

void Session::choose_graphs() {
  constexpr Index most_determinants = 2'000'000;  // Beyond this, kernels hide their own launches.
  if (!build::use_cuda_graphs || placement_.device().gpu() == nullptr || basis_.size() > most_determinants) return;
  const char* obstacle = placement_.host()->size() > 1 ? "steps across ranks may wait on the host"
                         : options_.timings            ? "timings wait for every phase"
                         : build::debug                ? "a debug build waits for every kernel"
                         : !build::use_thrust_nosync   ? "Thrust waits for every kernel"
                                                       : nullptr;
  plan_.graphs = obstacle == nullptr;
  if (obstacle != nullptr) notify(options_.callbacks.on_note, fmt::format("CUDA Graphs are off: {}", obstacle));
}

Problem Session::problem() const {
  return {integrals_, basis_, symmetry_.group, options_, plan_, *team_, *subspace_, energy_unit(integrals_)};
}

Result Session::solve(const Purpose& purpose) {
  Result result;
  result.plan = plan_;
  result.setup_seconds = clock_.seconds();

  notify(options_.callbacks.on_phase, "search");
  Problem problem = this->problem();
  problem.trusts_starts = purpose.trusts_starts;
  Supervisor supervisor(options_, *placement_.host(), clock_);
  const SearchOutcome outcome = options_.spin_square
                                    ? find_with_spin(problem, supervisor, purpose.may_strengthen_penalty)
                                    : find_lowest(problem, options_.start, supervisor);
  placement_.device().synchronize();
  result.stop = outcome.stop;
  result.products = supervisor.earlier_products;
  result.solve_seconds = clock_.seconds() - result.setup_seconds;

  notify(options_.callbacks.on_phase, "observables");
  {
    const Phase phase("observables");
    for (const Eigenpair& pair : outcome.pairs) {
      const State& state =
          result.states.emplace_back(measure(problem, pair, options_.density_matrices && purpose.is_last));
      if (Merit(state.energy, state.spin_square, options_.spin_square).miss > 0) result.spin_target_met = false;
    }
    std::ranges::stable_sort(result.states, {}, &State::energy);
  }
  result.observables_seconds = clock_.seconds() - result.setup_seconds - result.solve_seconds;
  result.counters = supervisor.counters;
  result.counters.peak_bytes = placement_.device().memory()->peak_bytes();
  if (const SharedMemory* shared = team_->shared_memory()) {
    result.counters.peak_bytes += shared->used_bytes() / (Index{plan_.grid.alpha} * plan_.grid.beta);
  }
  if (timer_) result.timings = timings();
  return result;
}

// Rank 0 names the rows. A rank with an empty shard may lack some, and counts as taking no time.
std::vector<Timing> Session::timings() const {
  const Communicator& host = *placement_.host();
  const std::vector<PhaseTimer::Row>& rows = timer_->rows();
  const auto count =
      static_cast<std::size_t>(host.reduced(host.rank() == 0 ? 1.0 * std::ssize(rows) : 0, Reduction::max));
  std::vector<Timing> timings;
  for (std::size_t i = 0; i < count; ++i) {
    std::string path = host.rank() == 0 ? rows[i].path : "";
    host.broadcast_resized(path, 0);
    const auto found = std::ranges::find(rows, path, &PhaseTimer::Row::path);
    const PhaseTimer::Row row = found == rows.end() ? PhaseTimer::Row{} : *found;
    timings.push_back(
        {path, row.calls, host.reduced(row.seconds, Reduction::min), host.reduced(row.seconds, Reduction::max)});
  }
  return timings;
}

// A few products make a vector as dense as those of a solve: kernels skip rows of zeros.
double Session::seconds_per_product() {
  const Problem problem = this->problem();
  Device& device = placement_.device();
  const Screen screen = screen_sectors(problem, subspace_->sectors()).front();
  const std::unique_ptr<Operator> hamiltonian = problem.make_operator(screen.sector);
  Buffer<double> x(device, hamiltonian->size());
  Buffer<double> y(device, hamiltonian->size());
  screen.write_start(problem, *hamiltonian, 0, 1, x.data());
  constexpr int warm_ups = 3;
  std::vector<double> times;
  for (int repeat = 0; repeat < warm_ups + 3; ++repeat) {
    if (repeat > 0 && repeat <= warm_ups) std::swap(x, y);
    device.synchronize();
    const Stopwatch stopwatch;
    hamiltonian->apply(x.data(), y.data(), Accuracy::fp64);
    device.synchronize();
    if (repeat >= warm_ups) times.push_back(placement_.host()->reduced(stopwatch.seconds(), Reduction::max));
  }
  std::ranges::sort(times);
  return times[times.size() / 2];
}

}  // namespace sbd
