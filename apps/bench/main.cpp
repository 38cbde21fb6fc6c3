// fastsbd-bench: times the cases of a table in one warm process. docs/program.md describes the table and the columns.

#include <fmt/core.h>

#include <algorithm>
#include <fstream>
#include <iterator>

#include "bench/report.h"
#include "common/attempts.h"
#include "common/file_checks.h"
#include "common/plan_report.h"
#include "common/solver_flags.h"
#include "sbd/io/destination.h"
#include "sbd/parallel/first_rank.h"

namespace sbd::program {
namespace {

constexpr const char* examples = R"(Columns that end in _x are the table's time over ours: above 1, FastSBD is faster.

Examples:
  fastsbd-bench cases.tsv --json times.json
  fastsbd-bench cases.tsv --cases h2o-1em4,n2-1em5 --symmetry off --timings
  fastsbd-bench cases.tsv --until ethanol-4000 --engine direct --skip_check --skip_solve)";

struct Arguments {
  std::string table;
  std::vector<std::string> cases;
  std::string last_case;
  std::string json;
  std::string tsv;
  BenchCommand command;
};

std::optional<Arguments> read_command_line(const Job& job) {
  Arguments arguments;
  BenchCommand& command = arguments.command;
  command.options.tolerance = 1e-4;
  CLI::App app("Times the cases of a table in one warm process.", "fastsbd-bench");
  app.footer(examples);
  app.add_option("table", arguments.table, "Tab-separated cases")->required()->type_name("FILE");
  app.add_option("--cases", arguments.cases, "Only these rows")->delimiter(',')->allow_extra_args(false);
  app.add_option("--until", arguments.last_case, "Stop after this row")->excludes("--cases");
  app.add_option("--repeats", command.repeats, "Timed solves per case")->check(within(1))->capture_default_str();
  app.add_flag("--skip_check", command.skip_check, "Do not check the energy by a solve at a residual of 1e-6");
  app.add_flag("--skip_product", command.skip_product, "Do not time one product");
  app.add_flag("--skip_solve", command.skip_solve, "Do not time solves");
  app.add_flag("--iterations", command.iterations, "Time the iterations of the sector that takes the most");
  app.add_flag("--observables", command.observables, "Time occupations with S^2, RDMs, carryover and four roots");
  app.add_option("--largest", command.largest, "Time the list of this many largest amplitudes of each case instead")
      ->check(within(1));
  app.add_option("--json", arguments.json, "Write the figures, plans and timings")->type_name("FILE");
  app.add_option("--tsv", arguments.tsv, "Write the printed table")->type_name("FILE");
  add_solver_flags(app, command.options);
  if (!parse_command_line(app, job)) return std::nullopt;
  return arguments;
}

std::vector<Case> read_cases(const Job& job, const Arguments& arguments) {
  std::string text;
  run_on_first_rank(*job.communicator, [&] {
    std::ifstream file(arguments.table);
    if (!file) throw InputError(fmt::format("cannot open {}", arguments.table));
    text.assign(std::istreambuf_iterator(file), {});
  });
  job.communicator->broadcast_resized(text, 0);
  const std::vector<Case> all = parse_cases(text, arguments.table);
  const auto find = [&](const std::string& name) {
    const auto found = std::ranges::find(all, name, &Case::name);
    if (found == all.end()) throw InputError(fmt::format("{} has no case {}", arguments.table, name));
    return found;
  };

  std::vector<Case> chosen;
  for (const std::string& name : arguments.cases) chosen.push_back(*find(name));
  if (!chosen.empty()) return chosen;
  return {all.begin(), arguments.last_case.empty() ? all.end() : find(arguments.last_case) + 1};
}

void check_outputs(const Arguments& arguments, const std::vector<Case>& cases) {
  std::vector<Files> inputs{{"the table", {arguments.table}}};
  for (const Case& bench_case : cases) {
    std::ranges::copy(problem_files(bench_case.fcidump, bench_case.basis), std::back_inserter(inputs));
  }
  check_files(inputs, {{{"--json", {arguments.json}}}, {{"--tsv", {arguments.tsv}}}});
}

ExitStatus run(const Job& job) {
  const std::optional<Arguments> arguments = read_command_line(job);
  if (!arguments) return ExitStatus::success;
  const std::vector<Case> cases = read_cases(job, *arguments);
  run_on_first_rank(*job.communicator, [&] { check_outputs(*arguments, cases); });
  std::size_t name_width = 4;
  for (const Case& bench_case : cases) name_width = std::max(name_width, bench_case.name.size());

  ExitStatus status = ExitStatus::success;
  Attempts attempts(job);
  std::vector<Measurement> measurements;
  for (const Case& bench_case : cases) {
    const bool warm = !measurements.empty();
    const Measurement& row = measurements.emplace_back(measure(job, bench_case, arguments->command, warm));
    if (!warm || !row.timings.empty()) job.console.line(header_line(row, name_width));
    job.console.line(row_line(row, name_width));
    print_timings(job.console, row.timings);
    if (!row.converged) {
      job.console.warn(fmt::format("{} did not converge", row.name));
      status = ExitStatus::not_converged;
    }
    // After every case, so that a run that is cut short keeps what it has measured. A stream can take only one version.
    const auto write = [&](const std::string& path, auto writer) {
      if (path.empty()) return;
      const bool is_last = measurements.size() == cases.size();
      if (!is_last && job.communicator->reduced(io::is_stream(path) ? 1 : 0, Reduction::max) > 0) return;
      attempts.on_all_ranks([&] { writer(path, measurements, *job.communicator); });
    };
    write(arguments->json, write_bench_json);
    write(arguments->tsv, write_bench_tsv);
  }
  return attempts.status_or(status);
}

}  // namespace
}  // namespace sbd::program

int main(int argc, char** argv) { return sbd::program::launch("fastsbd-bench", argc, argv, sbd::program::run); }
