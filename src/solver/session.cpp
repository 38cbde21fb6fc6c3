#include "solver/session.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "device/tuning.h"
#include "flags/debug.h"
#include "flags/use_cuda_graphs.h"
#include "flags/use_thrust_nosync.h"
#include "models/electronic/measure.h"
#include "sbd/core/error.h"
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

/// Starts a GPU, and has cuBLAS load its kernels, which it does at their first use.
void warm_up(int ordinal) {
  constexpr Index side = 512;
  const std::shared_ptr<Device> device = borrow_device(ordinal);
  const DeviceScope scope(ordinal);
  const Buffer<double> numbers = zeros<double>(*device, 3 * side * side);
  const auto multiply = [&]<class T>(T* a) {
    const Matrix<const T> square{a, side, side, side};
    for (const Transpose transpose : {Transpose::no, Transpose::yes}) {
      device->multiply(std::array{Gemm<T>{square, square, transpose, {a + side * side, side, side, side}}});
    }
  };
  multiply(reinterpret_cast<float*>(numbers.data()));
  multiply(numbers.data());
  for (const int count : {1, 2})
    device->dots({numbers.data(), side * side, count}, numbers.data(), numbers.data() + 2 * side * side);
  device->synchronize();
}

}  // namespace

double solve_work(const Basis& basis, const Options& options) {
  return (basis.is_product() ? static_cast<double>(tiled_size(basis))
                             : static_cast<double>(basis.size()) * tuning::determinants_per_listed) *
         options.roots;
}

Site& Session::site_for(const Options& options, double determinants) {
  const bool on_gpu =
      options.backend == Backend::gpu || (options.backend == Backend::automatic && ranks_.gpu_pays(determinants));
  if (on_gpu && gpu_start_.valid()) gpu_start_.wait();
  const int ordinal = on_gpu ? options.device.value_or(ranks_.own_gpu()) : cpu_ordinal;
  Site& site = sites_.try_emplace(ordinal, ranks_, ordinal).first->second;
  site.device().memory()->set_frugal(options.max_memory > 0);
  return site;
}

// The device goes back to the idle ones. If it cannot start, the next attempt says why.
void Session::expect(const Options& options, double determinants) {
  if (options.backend == Backend::cpu || gpu_is_started() || gpu_start_.valid() || !ranks_.gpu_start_pays(determinants))
    return;
  gpu_start_ = std::async(std::launch::async, [this, device = options.device] {
    if (gpu_count() > 0) warm_up(device.value_or(ranks_.own_gpu()));
  });
}

void Session::synchronize() {
  for (const auto& [ordinal, site] : sites_) {
    const DeviceScope scope(ordinal);
    site.device().synchronize();
  }
}

// Rank 0 names the rows. A rank with an empty shard may lack some, and counts as taking no time.
std::vector<Timing> Session::gather_timings(const std::vector<PhaseTimer::Row>& rows) const {
  const Communicator& host = communicator();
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

Workplace Session::workplace(const Options& options, double determinants, const Stopwatch& clock, Index held) {
  unload();
  Site& site = site_for(options, determinants);
  const DeviceIntegrals* integrals = nullptr;
  const Team* team = nullptr;
  {
    const DeviceScope scope(site.ordinal());
    communicator().run_together([&] { integrals = &integrals_->on(site.device()); });
    team = &site.team(complete_grid(options.grid, communicator().size()));
  }
  Index bytes = site.available_bytes();
  if (options.max_memory > 0) {
    const Index kept = integrals->host().bytes() * (site.is_gpu() ? 2 : 1) + (excitations_ ? excitations_->bytes : 0);
    bytes = std::min(bytes, options.max_memory - held - kept);
  }
  return {DeviceScope(site.ordinal()), *team, *integrals, integrals_->symmetry(options),
          integrals_->unit(),          bytes, options,    clock};
}

SortedExcitations& Session::excitations(Workplace& place, double least) {
  const PointGroup& group = place.symmetry.group;
  if (!excitations_ || excitations_->least > least || excitations_->group != group ||
      excitations_->integrals_version != integrals_->version()) {
    const Phase phase("sort integrals");
    if (excitations_) place.bytes += std::exchange(excitations_, nullptr)->bytes;
    const Index copies = place.options.backend != Backend::cpu && gpu_is_started() ? 2 : 1;
    const double most = communicator().reduced(
        static_cast<double>(copies * SortedExcitations::bytes(integrals_->host(), group, least)), Reduction::max);
    place.bytes = place.bytes_beside(most, "sorting the integrals");
    communicator().run_together([&] {
      excitations_ = std::make_unique<KeptExcitations>(KeptExcitations{
          {integrals_->host(), group, least}, group, least, integrals_->version(), static_cast<Index>(most)});
    });
  }
  return excitations_->tables;
}

void Session::unload() {
  if (!loaded_) return;
  const DeviceScope scope(loaded_->ordinal);
  Team& team = sites_.at(loaded_->ordinal).team(loaded_->request.grid);
  loaded_.reset();
  team.share(nullptr);
}

Plan Session::load(Site& site, const Basis& basis, const Options& given, bool is_search) {
  const Phase phase("set-up");
  Options options = given;
  if (options.max_memory > 0 && excitations_)
    options.max_memory = std::max<Index>(options.max_memory - excitations_->bytes, 1);
  const SubspaceRequest request = subspace_request(*integrals_, basis, options, site.is_gpu(), communicator().size());
  if (loaded_ && !(loaded_->ordinal == site.ordinal() && loaded_->request == request &&
                   loaded_->max_memory == options.max_memory && loaded_->shared_memory == options.shared_memory &&
                   loaded_->basis == basis)) {
    unload();
  }
  std::unique_ptr<Loaded> loaded = std::move(loaded_);  // Whatever throws from here on leaves nothing half made.
  Team& team = site.team(request.grid);
  const MemoryPlan planned = [&] {
    const Phase planning("plan");
    if (!loaded) {
      loaded = std::make_unique<Loaded>(Loaded{basis, request, site.ordinal(), options.max_memory,
                                               options.shared_memory, make_blueprint(team, basis, request)});
    }
    return plan_solve(
        team, *integrals_, basis, options, request, *loaded->blueprint,
        [&] { return site.available_bytes() + loaded->bytes; }, is_search);
  }();
  const bool is_lean = planned.plan.lean_vectors;
  if (planned.has_shrunk_blueprint || (is_lean && team.shared_memory() != nullptr)) loaded->model.reset();

  if (!loaded->model) team.share(is_lean ? nullptr : open_shared_memory(team, *loaded->blueprint, options));
  Plan plan = planned.plan;
  plan.device = site.device().name();
  plan.transport = team.all().name() + (team.shared_memory() != nullptr ? " and shared memory" : "");
  plan.graphs = !is_lean && takes_graphs(team, basis, options);
  notify(options.callbacks.on_plan, plan);
  if (plan.tolerance < options.tolerance) {
    notify(options.callbacks.on_note,
           fmt::format("the elements of H are of the order of {:.1e}, so the tolerance is {:.1e}", integrals_->unit(),
                       plan.tolerance));
  }

  notify(options.callbacks.on_phase, "set-up");
  const DeviceIntegrals* integrals = nullptr;
  communicator().run_together([&] { integrals = &integrals_->on(site.device()); });
  std::unique_ptr<Subspace> subspace = loaded->model ? nullptr : loaded->blueprint->build(team, *integrals);
  communicator().run_together([&] {
    if (subspace) {
      loaded->model =
          std::make_unique<ElectronicModel>(team, *integrals, basis, request.symmetry.group, std::move(subspace));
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

void Session::measure_all(std::span<const Eigenpair> pairs, const Options& options, bool density_matrices,
                          Result& result) {
  const Stopwatch clock;
  notify(options.callbacks.on_phase, "observables");
  for (const Phase phase("observables"); const Eigenpair& pair : pairs) {
    const State& state = result.states.emplace_back(
        measure(*loaded_->model, pair, result.plan, options.spin_square.has_value(), density_matrices));
    if (Merit(state.energy, state.spin_square, options.spin_square).miss > 0) result.spin_target_met = false;
  }
  std::ranges::stable_sort(result.states, {}, &State::energy);
  result.observables_seconds = clock.seconds();
}

Result Session::evaluate(std::span<const std::shared_ptr<const Wavefunction>> states, const Options& given) {
  const Stopwatch clock;
  if (states.empty() ||
      !std::ranges::all_of(states, [&](const auto& state) { return state && state->basis() == states[0]->basis(); })) {
    throw InputError("there must be at least one state to evaluate, and all must have the same basis");
  }
  Options options = given;
  options.roots = static_cast<int>(states.size());
  options.spin_square.reset();
  options.precision = Precision::fp64;
  const Basis& basis = states[0]->basis();
  validate(integrals_->host(), basis, options);
  Site& site = site_for(options, solve_work(basis, options));
  const DeviceScope scope(site.ordinal());
  Result result;
  result.plan = load(site, basis, options);
  result.setup_seconds = clock.seconds();
  std::vector<Eigenpair> pairs;
  for (const auto& state : states) {
    std::optional<Eigenpair> pair = loaded_->model->evaluate(state);
    if (!pair && !options.symmetry) throw InputError("a state to evaluate is zero");
    if (!pair) {
      options.symmetry = false;
      pairs.clear();
      return evaluate(states, options);
    }
    if (pair->residual > result.plan.tolerance) result.stop = Stop::product_limit;
    pairs.push_back(std::move(*pair));
  }
  result.products = std::ssize(pairs);
  result.solve_seconds = clock.seconds() - result.setup_seconds;
  measure_all(pairs, options, options.density_matrices, result);
  return result;
}

Result Session::solve(const Basis& basis, const Options& options, const Purpose& purpose) {
  const Stopwatch clock;
  validate(integrals_->host(), basis, options);
  Site& site = site_for(options, solve_work(basis, options));
  const DeviceScope scope(site.ordinal());
  Device& device = site.device();
  if (loaded_ && loaded_->basis != basis) unload();
  device.memory()->reset_peak();

  Result result;
  result.plan = load(site, basis, options, true);
  ElectronicModel& model = *loaded_->model;
  result.setup_seconds = clock.seconds();

  notify(options.callbacks.on_phase, "search");
  CallbackSupervisor supervisor(model, options, clock);
  const SearchOutcome outcome = search(model, result.plan, options, purpose, supervisor);
  device.synchronize();
  result.stop = outcome.stop;
  result.products = supervisor.earlier_products;
  result.solve_seconds = clock.seconds() - result.setup_seconds;

  measure_all(outcome.pairs, options, options.density_matrices && purpose.is_last, result);

  result.counters = supervisor.counters;
  result.counters.peak_bytes = device.memory()->peak_bytes();
  if (const SharedMemory* shared = model.team().shared_memory()) {
    result.counters.peak_bytes += shared->used_bytes() / (Index{result.plan.grid.alpha} * result.plan.grid.beta);
  }
  return result;
}

std::shared_ptr<const Wavefunction> Session::apply(const std::shared_ptr<const Wavefunction>& x,
                                                   const Options& options) {
  if (!x) throw InputError("the vector is null");
  validate(integrals_->host(), x->basis(), options);
  Site& site = site_for(options, solve_work(x->basis(), options));
  const DeviceScope scope(site.ordinal());
  load(site, x->basis(), options);
  return loaded_->model->apply(x);
}

// A few products make a vector as dense as those of a solve: kernels skip rows of zeros.
double Session::seconds_per_product(const Basis& basis, const Options& options) {
  validate(integrals_->host(), basis, options);
  Site& site = site_for(options, solve_work(basis, options));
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
