// fastsbd: reads a problem, solves it, and reports. docs/program.md is its manual.

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <csignal>

#include "common/plan_report.h"
#include "common/shared_problem.h"
#include "fastsbd/command_line.h"
#include "fastsbd/growth.h"
#include "fastsbd/json_report.h"
#include "fastsbd/output_checks.h"
#include "fastsbd/outputs.h"
#include "fastsbd/sbd_lines.h"
#include "fastsbd/start_states.h"
#include "fastsbd/verdict.h"
#include "sbd/core/phase.h"
#include "sbd/io/state_file.h"
#include "sbd/methods/spin_completion.h"
#include "sbd/parallel/first_rank.h"
#include "sbd/sbd.h"

namespace sbd::program {
namespace {

/// From now on, Ctrl-C, SIGTERM and SIGUSR1 set the returned flag instead of ending the process.
const std::atomic<bool>& catch_stop_signals() {
  static std::atomic<bool> caught = false;
  for (const int number : {SIGINT, SIGTERM, SIGUSR1}) std::signal(number, [](int /*number*/) { caught = true; });
  return caught;
}

Callbacks make_callbacks(const Job& job, const Command& command, SbdLines& lines,
                         const std::optional<RotatedOrbitals>& orbitals) {
  Callbacks callbacks;
  callbacks.on_plan = [&](const Plan& plan) { print_plan(job.console, plan); };
  callbacks.on_phase = [&](std::string_view phase) { job.console.begin_phase(phase); };
  callbacks.on_note = [&](std::string_view note) { job.console.note(note); };
  callbacks.on_iteration = [&](const Iteration& iteration) { lines.print_iteration(iteration); };
  callbacks.should_stop = [&caught = catch_stop_signals()] { return caught.load(); };
  callbacks.on_checkpoint = Checkpoints(job, command, orbitals);
  return callbacks;
}

void dry_run(const Job& job, const Command& command, const io::Problem& problem) {
  const int ranks = command.plan_ranks > 0 ? command.plan_ranks : job.communicator->size();
  Plan planned;
  const Basis basis = problem.basis.whole();
  run_on_first_rank(*job.communicator, [&] { planned = plan(problem.integrals, basis, command.options, ranks); });
  print_plan(job.console, planned);
  if (!command.outputs.json.empty()) write_plan_json(job, command.outputs.json, problem.basis, planned);
}

void carry_over(const Job& job, const Command& command, const Integrals& integrals, const State& state,
                const SbdLines& lines, Attempts& attempts) {
  job.console.begin_phase("carryover");
  std::optional<Carryover> carryover;
  attempts.on_all_ranks([&] {
    try {
      carryover = select_carryover(command, integrals, state, job.communicator);
    } catch (const MemoryError& error) {
      throw MemoryError(fmt::format("the carryover is not written: {}", error.what()));
    }
  });
  if (!carryover) return;
  lines.print_carryover(*carryover, integrals.orbitals());
  write_carryover(command, *carryover, integrals.orbitals(), attempts);
}

Result solve_or_evaluate(const Job& job, const Command& command, const io::Problem& problem, Options options) {
  if (!command.evaluate) return solve(problem.integrals, problem.basis, options, job.communicator);
  options.callbacks.on_checkpoint = nullptr;  // They are saved already.
  return evaluate(problem.integrals, std::exchange(options.start, {}), options, job.communicator);
}

/// The basis that is solved in, where that is not the one that was read.
void replace_basis(const Job& job, const Command& command, Basis& basis) {
  if (command.evaluate) {
    const Basis saved =
        io::read_state_file(command.start.state_file, *job.communicator, job.communicator).front().amplitudes->basis();
    if (saved.orbitals() != basis.orbitals() || command.basis.electrons)
      basis.require_same_system(saved, command.start.state_file);
    basis = saved;
    check_kind_of_basis(command, !basis.is_product());
  } else if (command.growth.spin_complete && !command.grow) {
    constexpr Index bytes_per_determinant = 100;  // While the list is made.
    const Index bytes = command.options.max_memory * basis.ranks()->size();
    const auto complete = [&] {
      basis = bytes > 0 ? spin_completed(basis, bytes / bytes_per_determinant) : spin_completed(basis);
    };
    basis.is_sharded() ? complete() : job.communicator->run_together(complete);
    basis = basis.sharded(job.communicator);
  }
}

ExitStatus solve_and_report(const Job& job, const Command& command, const io::Problem& problem,
                            const Stopwatch& since_start) {
  const Communicator& communicator = *job.communicator;
  SbdLines lines(command, job.console);
  lines.print_options();
  Options options = command.options;
  options.start = start_states(command, problem.basis, job.communicator);
  const double elapsed = since_start.seconds();
  const Timing reading{"read", 1, communicator.reduced(elapsed, Reduction::min),
                       communicator.reduced(elapsed, Reduction::max)};
  options.max_seconds = std::max(options.max_seconds - reading.max_seconds, 0.0);
  std::optional<RotatedOrbitals> orbitals;
  options.callbacks = make_callbacks(job, command, lines, orbitals);

  Grown result = command.grow ? grow_and_report(job, command, problem, options, orbitals)
                              : Grown{solve_or_evaluate(job, command, problem, options)};
  const Integrals& integrals = orbitals ? *orbitals->integrals : problem.integrals;
  if (options.timings) result.timings.insert(result.timings.begin(), reading);

  // Printing comes first, so that a failure to write does not take the energies with it.
  const Stopwatch since_solve;
  job.console.begin_phase("writing");
  print_states(job.console, result);
  print_timings(job.console, result.timings);
  lines.print_result(result, integrals);
  const ExitStatus status = judge(job.console, result, command);

  Attempts attempts(job);
  const State& lowest = result.states.front();
  const auto write_json = [&] {
    if (command.outputs.json.empty()) return;
    const ProgramSeconds seconds{reading.max_seconds, since_solve.seconds(), since_start.seconds()};
    attempts.on_all_ranks(
        [&] { write_result_json(job, command.outputs.json, lowest.amplitudes->basis(), result, seconds); });
  };
  write_states(job, command, result.states, orbitals, attempts);
  // The JSON comes last, to time all the rest, unless the system might kill the job for an expansion's memory.
  if (expands(command.carryover)) write_json();
  carry_over(job, command, integrals, lowest, lines, attempts);
  if (!expands(command.carryover)) write_json();
  return attempts.status_or(status);
}

ExitStatus run(const Job& job) {
  const Stopwatch since_start;
  const std::optional<Command> command = read_command_line(job);
  if (!command) return ExitStatus::success;

  io::Problem problem = read_shared_problem(job, command->fcidump, command->basis, command->options.max_memory);
  replace_basis(job, *command, problem.basis);
  print_problem(job.console, problem.basis);
  check_outputs(job, *command, problem);
  if (!command->dry_run) return solve_and_report(job, *command, problem, since_start);
  dry_run(job, *command, problem);
  return ExitStatus::success;
}

}  // namespace
}  // namespace sbd::program

int main(int argc, char** argv) { return sbd::program::launch("fastsbd", argc, argv, sbd::program::run); }
