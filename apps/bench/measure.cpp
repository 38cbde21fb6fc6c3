#include "bench/measure.h"

#include <algorithm>
#include <map>

#include "common/shared_problem.h"
#include "sbd/basis/subset.h"
#include "sbd/core/phase.h"
#include "sbd/methods/carryover.h"
#include "sbd/sbd.h"

namespace sbd::program {
namespace {

using Number = std::optional<double>;

constexpr double check_tolerance = 1e-6;
constexpr int excited_roots = 4;

/// What remains of a solve once its states, which hold device memory, are dropped. Times are the slowest rank's.
struct Run {
  double energy = 0;
  double setup = 0;
  double solve = 0;
  double observables = 0;
  double carryover = 0;
  double products = 0;
  double peak_bytes = 0;

  [[nodiscard]] double total() const { return setup + solve; }
};

/// Solves one case again and again.
class Runner {
 public:
  Runner(const Job& job, const io::Problem& problem, Measurement& measurement)
      : job_(job), problem_(problem), measurement_(measurement) {}

  Run run(const Options& options, const CarryoverRule& carryover = {}) {
    Result result = solve(problem_.integrals, problem_.basis, options, job_.communicator);
    const Stopwatch carryover_time;
    for (const Spin spin : {Spin::alpha, Spin::beta}) carryover_strings(result.states.front(), spin, carryover);
    const double carryover_seconds = carryover_time.seconds();

    measurement_.converged = measurement_.converged && result.converged();
    if (measurement_.plan.backend.empty()) measurement_.plan = result.plan;
    if (options.timings) measurement_.timings = std::move(result.timings);
    const auto most = [&](double value) { return job_.communicator->reduced(value, Reduction::max); };
    return {result.energy(),
            most(result.setup_seconds),
            most(result.solve_seconds),
            most(result.observables_seconds),
            most(carryover_seconds),
            static_cast<double>(result.products),
            most(static_cast<double>(result.counters.peak_bytes))};
  }

 private:
  const Job& job_;
  const io::Problem& problem_;
  Measurement& measurement_;
};

Number scaled(Number value, double factor) { return value ? Number(*value * factor) : std::nullopt; }

/// Adds the energy's figures. The check also warms the process up.
void check_energy(Runner& runner, Options options, Number reference, std::vector<Figure>& figures, bool skip) {
  options.tolerance = std::min(options.tolerance, check_tolerance);
  const Number energy = skip ? std::nullopt : Number(runner.run(options).energy);
  figures.push_back({"energy", "{:.10f}", energy, 16});
  figures.push_back({"energy_error", "{:.1e}", energy && reference ? Number(*energy - *reference) : std::nullopt});
}

/// Adds the figures of the median run, and returns its seconds.
double time_solves(Runner& runner, const Options& options, int repeats, std::vector<Figure>& figures) {
  std::vector<Run> runs(repeats);
  for (Run& run : runs) run = runner.run(options);
  std::ranges::sort(runs, {}, &Run::total);
  const Run& median = runs[runs.size() / 2];
  figures.insert(figures.end(), {{"setup_s", "{:.4f}", median.setup},
                                 {"solve_s", "{:.4f}", median.solve},
                                 {"total_s", "{:.4f}", median.total()},
                                 {"best_s", "{:.4f}", runs.front().total()},
                                 {"products", "{:.0f}", median.products},
                                 {"peak_mb", "{:.1f}", median.peak_bytes / 1e6}});
  return median.total();
}

/// From the first to the last report of the sector with the most iterations, so with its restarts and any capture.
void time_iterations(Runner& runner, Options options, int repeats, std::vector<Figure>& figures) {
  const Stopwatch clock;
  std::map<std::string, std::vector<double>> times;
  options.callbacks.on_iteration = [&](const Iteration& step) {
    times[std::string(step.sector)].push_back(clock.seconds());
  };
  std::vector<std::pair<double, double>> runs;  // Seconds per iteration, and their number.
  for (int repeat = 0; repeat < repeats; ++repeat) {
    times.clear();
    runner.run(options);
    const std::vector<double>& longest =
        std::ranges::max_element(times, {}, [](const auto& entry) { return entry.second.size(); })->second;
    const auto count = static_cast<double>(longest.size() - 1);
    runs.emplace_back((longest.back() - longest.front()) / std::max(count, 1.0), count);
  }
  std::ranges::sort(runs);
  const auto [seconds, count] = runs[runs.size() / 2];
  figures.insert(figures.end(), {{"iterations", "{:.0f}", count}, {"iteration_us", "{:.1f}", 1e6 * seconds}});
}

void time_observables(Runner& runner, const Options& options, std::vector<Figure>& figures) {
  const auto warm_run = [&](const Options& variant, const CarryoverRule& carryover) {
    runner.run(variant, carryover);  // It loads kernels and allocates memory that no solve has needed yet.
    return runner.run(variant, carryover);
  };
  const Run plain = warm_run(options, {.type = CarryoverType::heaviest_and_singles});
  Options with_rdms = options;
  with_rdms.density_matrices = true;
  Options with_roots = options;
  with_roots.roots = excited_roots;
  const double rdm_seconds = warm_run(with_rdms, {}).observables - plain.observables;
  figures.insert(figures.end(), {{"occ_s2_ms", "{:.3f}", 1000 * plain.observables},
                                 {"rdm_ms", "{:.3f}", 1000 * rdm_seconds},
                                 {"carryover_ms", "{:.3f}", 1000 * plain.carryover},
                                 {"four_roots_s", "{:.4f}", warm_run(with_roots, {}).total()}});
}

Basis largest_determinants(const Job& job, const io::Problem& problem, Options options, Index count) {
  options.tolerance = check_tolerance;
  const Result result = solve(problem.integrals, problem.basis, options, job.communicator);
  return subset(problem.basis, heaviest_determinants(*result.states.front().amplitudes, count));
}

}  // namespace

Measurement measure(const Job& job, const Case& bench_case, const BenchCommand& command, bool warm) {
  Options options = command.options;
  options.timings = false;  // They slow a GPU down, so they get a solve of their own.
  io::Problem problem = read_shared_problem(job, bench_case.fcidump, bench_case.basis, command.options.max_memory);
  job.console.begin_phase(bench_case.name);
  const bool as_tabled = command.largest == 0;
  if (!as_tabled) problem.basis = largest_determinants(job, problem, options, command.largest);

  Measurement measurement;
  measurement.name = bench_case.name;
  std::vector<Figure>& figures = measurement.figures;
  figures.push_back({"determinants", "{:.0f}", static_cast<double>(problem.basis.size())});
  Runner runner(job, problem, measurement);
  check_energy(runner, options, as_tabled ? bench_case.energy : std::nullopt, figures, command.skip_check);

  Number product;
  if (!command.skip_product) product = seconds_per_product(problem.integrals, problem.basis, options, job.communicator);
  figures.push_back({"product_ms", "{:.3f}", scaled(product, 1000)});
  Number total;
  if (!command.skip_solve) {
    if (!warm && command.skip_check) runner.run(options);
    total = time_solves(runner, options, command.repeats, figures);
  }
  if (command.iterations) time_iterations(runner, options, command.repeats, figures);
  if (command.observables) time_observables(runner, options, figures);
  if (command.options.timings) runner.run(command.options);

  for (const ReferenceTime& reference : bench_case.references) {
    const Number ours = reference.of_product ? product : total;
    if (ours && as_tabled) figures.push_back({reference.name + "_x", "{:.2f}", scaled(reference.seconds, 1 / *ours)});
  }
  return measurement;
}

}  // namespace sbd::program
