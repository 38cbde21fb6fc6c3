#include "common/launch.h"

#include <fmt/core.h>
#include <omp.h>
#include <sched.h>

#include <algorithm>
#include <chrono>
#include <csignal>
#include <cstdlib>
#include <thread>

#include "sbd/core/build_flags.h"
#include "sbd/core/error.h"

#ifdef SBD_HAVE_MPI
#include "sbd/parallel/mpi.h"
#endif

namespace sbd::program {
namespace {

struct Outcome {
  ExitStatus status;
  std::string error;  ///< Empty unless the program threw.
};

Outcome run(ExitStatus (*program)(const Job&), int argc, char** argv, std::shared_ptr<const Communicator> ranks,
            const char* name) {
  try {
    Console console(name, ranks->rank() == 0);
    const ExitStatus status = program({argc, argv, std::move(ranks), console});
    if (!console.output_error()) return {status, {}};
    console.error("cannot write to standard output: " + console.output_error().message());
    return {ExitStatus::failure, {}};
  } catch (const InputError& error) {
    return {ExitStatus::bad_input, error.what()};
  } catch (const MemoryError& error) {
    return {ExitStatus::out_of_memory, error.what()};
  } catch (const std::bad_alloc&) {
    return {ExitStatus::out_of_memory, "out of host memory"};
  } catch (const std::exception& error) {
    return {ExitStatus::failure, error.what()};
  }
}

int report(const char* name, const Outcome& outcome) {
  if (!outcome.error.empty()) Console(name, true).error(outcome.error);
  return static_cast<int>(outcome.status);
}

/// MPI_Init takes longer than most small solves, so the launchers' variables decide whether it is needed.
bool has_other_ranks() {
  for (const char* size : {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"}) {
    if (const char* value = std::getenv(size)) return std::string_view(value) != "1";
  }
  return std::getenv("PMIX_RANK") != nullptr || std::getenv("PMI_RANK") != nullptr;
}

#ifdef SBD_HAVE_MPI

bool completes_soon(MPI_Request& request) {
  using namespace std::chrono_literals;
  int complete = 0;
  for (const auto end = std::chrono::steady_clock::now() + 2s; std::chrono::steady_clock::now() < end;) {
    MPI_Test(&request, &complete, MPI_STATUS_IGNORE);
    if (complete != 0) break;
    std::this_thread::sleep_for(1ms);
  }
  return complete != 0;
}

/// Called by the ranks that failed. Returns if all did. Otherwise the others may be waiting in a collective, so the
/// first of the failed ranks reports its error and aborts the job.
void abort_unless_all_failed(const char* name, const Outcome& outcome, int rank, int ranks) {
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Ibarrier(MPI_COMM_WORLD, &request);
  if (completes_soon(request)) return;

  for (int later = rank + 1; later < ranks; ++later) {
    MPI_Isend(nullptr, 0, MPI_BYTE, later, 0, MPI_COMM_WORLD, &request);
    MPI_Request_free(&request);
  }
  MPI_Irecv(nullptr, 0, MPI_BYTE, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, &request);
  if (completes_soon(request)) {
    std::this_thread::sleep_for(std::chrono::seconds(10));  // An earlier rank is about to abort.
  } else {
    report(name, {outcome.status, fmt::format("rank {}: {}", rank, outcome.error)});
  }
  MPI_Abort(MPI_COMM_WORLD, static_cast<int>(outcome.status));
}

/// Unless the user has chosen, ranks that may run on the same cores divide them instead of each taking them all.
void share_cores(const Communicator& world) {
  cpu_set_t cores{};
  sched_getaffinity(0, sizeof(cores), &cores);
  int first_core = 0;
  while (first_core < CPU_SETSIZE && CPU_ISSET(first_core, &cores) == 0) ++first_core;
  const int sharers = world.split_by_node()->split(first_core)->size();
  if (std::getenv("OMP_NUM_THREADS") == nullptr) omp_set_num_threads(std::max(omp_get_num_procs() / sharers, 1));
}

int launch_ranks(const char* name, int argc, char** argv, ExitStatus (*program)(const Job&)) {
  int provided = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
  const std::shared_ptr<const Communicator> world = mpi_communicator(MPI_COMM_WORLD);
  share_cores(*world);
  const Outcome outcome = run(program, argc, argv, world, name);
  if (!outcome.error.empty()) abort_unless_all_failed(name, outcome, world->rank(), world->size());
  if (world->rank() == 0) report(name, outcome);
  MPI_Finalize();
  return static_cast<int>(outcome.status);
}

#else

int launch_ranks(const char* name, int /*argc*/, char** /*argv*/, ExitStatus (* /*program*/)(const Job&)) {
  return report(name, {ExitStatus::failure, "several ranks were started, but this build has no MPI"});
}

#endif

}  // namespace

int launch(const char* name, int argc, char** argv, ExitStatus (*program)(const Job&)) {
  std::signal(SIGXFSZ, SIG_IGN);  // A limit on file sizes is then a failed write, which leaves no draft behind.
  std::signal(SIGPIPE, SIG_IGN);  // Likewise a pipe whose reader has gone, which must not cost the other results.
  if (has_other_ranks()) return launch_ranks(name, argc, argv, program);
  return report(name, run(program, argc, argv, serial_communicator(), name));
}

}  // namespace sbd::program
