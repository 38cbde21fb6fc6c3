#include "solver/session.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "device/tuning.h"
#include "flags/debug.h"
#include "flags/use_cuda_graphs.h"
#include "flags/use_thrust_nosync.h"
#include "models/electronic/measure.h"
#include "search/screen.h"
#include "solver/callback_supervisor.h"
#include "solver/planning.h"
#include "solver/validation.h"
#include "space/products/shared_exchange.h"

namespace sbd {
namespace {

std::unique_ptr<SharedMemory> open_shared_memory(const Team& team, const Blueprint& blueprint, const Options& options) {
  const Grid& grid = team.grid();
  if (!options.shared_memory || team.device().gpu() != nullptr || grid.alpha * grid.beta == 1) return nullptr;
  const Index slot_bytes = blueprint.footprint().largest_panel_bytes;
  return slot_bytes == 0 ? nullptr : SharedMemory::open(team.host(), SharedExchange::slots(grid), slot_bytes);
}

bool takes_graphs(const Team& team, const Basis& basis, const Options& options) {
  if (!build::use_cuda_graphs || team.device().gpu() == nullptr || basis.size() > tuning::graph_determinants)
    return false;
  const char* obstacle = team.host()->size() > 1     ? "steps across ranks may wait on the host"
                         : options.timings           ? "timings wait for every phase"
                         : build::debug              ? "a debug build waits for every kernel"
                         : !build::use_thrust_nosync ? "Thrust waits for every kernel"
                                                     : nullptr;
  if (obstacle != nullptr) notify(options.callbacks.on_note, fmt::format("CUDA Graphs are off: {}", obstacle));
  return obstacle == nullptr;
}

SearchOutcome search(ElectronicModel& model, const Plan& plan, const Options& options, const Purpose& purpose,
                     Supervisor& supervisor) {
  SearchTask task{model, model.team(), search_request(options), plan};
  task.request.trusts_hints = purpose.trusts_hints;
  std::vector<Hint> hints;
  for (const auto& start : options.start) hints.push_back(model.hint(start));
  if (!options.spin_square) return find_lowest(task, hints, supervisor);
  Target target = model.spin_target(*options.spin_square);
  target.may_strengthen = purpose.may_strengthen_penalty;
  return find_with_target(task, target, hints, supervisor);
}

/// Rank 0 names the rows. A rank with an empty shard may lack some, and counts as taking no time.
std::vector<Timing> gather_timings(const std::vector<PhaseTimer::Row>& rows, const Communicator& host) {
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

}  // namespace

Site& Session::site_for(const Options& options, Index determinants) {
  const bool on_gpu =
      options.backend == Backend::gpu || (options.backend == Backend::automatic && ranks_.gpu_pays(determinants));
  const int ordinal = on_gpu ? options.device.value_or(ranks_.own_gpu()) : cpu_ordinal;
  return sites_.try_emplace(ordinal, ranks_, ordinal).first->second;
}

void Session::unload() {
  if (!loaded_) return;
  const DeviceScope scope(loaded_->ordinal);
  Team& team = sites_.at(loaded_->ordinal).team(loaded_->request.grid);
  loaded_.reset();
  team.share(nullptr);
}

Plan Session::load(Site& site, const Basis& basis, const Options& options) {
  const Phase phase("set-up");
  const SubspaceRequest request = subspace_request(*integrals_, basis, options, site.is_gpu(), communicator().size());
  if (loaded_ && !(loaded_->ordinal == site.ordinal() && loaded_->request == request &&
                   loaded_->max_memory == options.max_memory && loaded_->shared_memory == options.shared_memory &&
                   loaded_->basis == basis)) {
    unload();
  }
  std::unique_ptr<Loaded> loaded = std::move(loaded_);  // Whatever throws from here on leaves nothing half made.
  const MemoryPlan planned = [&] {
    const Phase planning("plan");
    if (!loaded) {
      loaded = std::make_unique<Loaded>(Loaded{basis, request, site.ordinal(), options.max_memory,
                                               options.shared_memory, make_blueprint(basis, request)});
    }
    return plan_solve(*integrals_, basis, options, request, *loaded->blueprint,
                      [&] { return site.available_bytes() + loaded->bytes; });
  }();
  if (planned.has_shrunk_blueprint) loaded->model.reset();

  Team& team = site.team(request.grid);
  if (!loaded->model) team.share(open_shared_memory(team, *loaded->blueprint, options));
  Plan plan = planned.plan;
  plan.device = site.device().name();
  plan.transport = team.all().name() + (team.shared_memory() != nullptr ? " and shared memory" : "");
  plan.graphs = takes_graphs(team, basis, options);
  notify(options.callbacks.on_plan, plan);
  if (plan.tolerance < options.tolerance) {
    notify(options.callbacks.on_note,
           fmt::format("the elements of H are of the order of {:.1e}, so the tolerance is {:.1e}", integrals_->unit(),
                       plan.tolerance));
  }

  notify(options.callbacks.on_phase, "set-up");
  communicator().run_together([&] {
    const DeviceIntegrals& integrals = integrals_->on(site.device());
    if (!loaded->model) {
      loaded->model =
          std::make_unique<ElectronicModel>(team, integrals, basis, request.symmetry.group, *loaded->blueprint);
    } else if (loaded->integrals_version != integrals_->version()) {
      const Phase reloading("new integrals");
      loaded->model->reload_integrals();
    }
  });
  loaded->integrals_version = integrals_->version();
  loaded->bytes = loaded->blueprint->footprint().panel_bytes +
                  (basis.is_product() ? loaded->blueprint->footprint().table_bytes : 0);
  loaded_ = std::move(loaded);
  return plan;
}

Result Session::solve(const Basis& basis, const Options& options, const Purpose& purpose) {
  const Stopwatch clock;
  validate(integrals_->host(), basis, options);
  Site& site = site_for(options, basis.size());
  const DeviceScope scope(site.ordinal());
  Device& device = site.device();
  if (loaded_ && loaded_->basis != basis) unload();
  device.memory()->reset_peak();
  std::optional<PhaseTimer> timer;
  if (options.timings) timer.emplace([&device] { device.synchronize(); });

  Result result;
  result.plan = load(site, basis, options);
  ElectronicModel& model = *loaded_->model;
  result.setup_seconds = clock.seconds();

  notify(options.callbacks.on_phase, "search");
  CallbackSupervisor supervisor(model, options, clock);
  const SearchOutcome outcome = search(model, result.plan, options, purpose, supervisor);
  device.synchronize();
  result.stop = outcome.stop;
  result.products = supervisor.earlier_products;
  result.solve_seconds = clock.seconds() - result.setup_seconds;

  notify(options.callbacks.on_phase, "observables");
  for (const Phase phase("observables"); const Eigenpair& pair : outcome.pairs) {
    const State& state = result.states.emplace_back(
        measure(model, pair, options.spin_square.has_value(), options.density_matrices && purpose.is_last));
    if (Merit(state.energy, state.spin_square, options.spin_square).miss > 0) result.spin_target_met = false;
  }
  std::ranges::stable_sort(result.states, {}, &State::energy);
  result.observables_seconds = clock.seconds() - result.setup_seconds - result.solve_seconds;

  result.counters = supervisor.counters;
  result.counters.peak_bytes = device.memory()->peak_bytes();
  if (const SharedMemory* shared = model.team().shared_memory()) {
    result.counters.peak_bytes += shared->used_bytes() / (Index{result.plan.grid.alpha} * result.plan.grid.beta);
  }
  if (timer) result.timings = gather_timings(timer->rows(), communicator());
  return result;
}

std::shared_ptr<const Wavefunction> Session::apply(const std::shared_ptr<const Wavefunction>& x,
                                                   const Options& options) {
  if (!x) throw InputError("the vector is null");
  validate(integrals_->host(), x->basis(), options);
  Site& site = site_for(options, x->basis().size());
  const DeviceScope scope(site.ordinal());
  load(site, x->basis(), options);
  return loaded_->model->apply(x);
}

// A few products make a vector as dense as those of a solve: kernels skip rows of zeros.
double Session::seconds_per_product(const Basis& basis, const Options& options) {
  validate(integrals_->host(), basis, options);
  Site& site = site_for(options, basis.size());
  const DeviceScope scope(site.ordinal());
  Device& device = site.device();
  const Plan plan = load(site, basis, options);
  const SearchTask task{*loaded_->model, loaded_->model->team(), search_request(options), plan};
  std::vector<int> sectors(task.model.sectors());
  std::iota(sectors.begin(), sectors.end(), 0);
  const Screen screen = screen_sectors(task, sectors).front();
  const std::unique_ptr<Operator> hamiltonian = task.make_operator(screen.sector);
  Buffer<double> x(device, hamiltonian->size());
  Buffer<double> y(device, hamiltonian->size());
  screen.write_start(task, *hamiltonian, 0, 1, x.data());
  constexpr int warm_ups = 3;
  std::vector<double> times;
  for (int repeat = 0; repeat < warm_ups + 3; ++repeat) {
    if (repeat > 0 && repeat <= warm_ups) std::swap(x, y);
    device.synchronize();
    const Stopwatch stopwatch;
    hamiltonian->apply(x.data(), y.data(), Accuracy::fp64);
    device.synchronize();
    if (repeat >= warm_ups) times.push_back(communicator().reduced(stopwatch.seconds(), Reduction::max));
  }
  std::ranges::sort(times);
  return times[times.size() / 2];
}

}  // namespace sbd
