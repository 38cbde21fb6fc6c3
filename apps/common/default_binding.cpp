// Left to itself, Open MPI 4 binds each of one or two ranks to a single core. That suits programs without threads, and
// would leave all of ours on that core. Unless the user has said where ranks or threads go, the program takes back
// the cores that its launcher has.
#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <string_view>

namespace {

using namespace std::string_view_literals;

/// Variables that start like this tell of a choice by the user.
constexpr std::array choices = {"OMPI_MCA_hwloc_base_"sv,
                                "OMPI_MCA_rmaps_base_mapping_policy="sv,
                                "OMPI_MCA_rmaps_base_cpus_per_"sv,
                                "OMPI_MCA_rmaps_ppr_"sv,
                                "OMPI_MCA_rmaps_rank_file_"sv,
                                "OMPI_MCA_orte_rankfile="sv,
                                "OMP_PLACES="sv,
                                "OMP_PROC_BIND="sv,
                                "GOMP_CPU_AFFINITY="sv};

bool is_bound_by_default(std::string_view program, char** environment) {
  program.remove_prefix(program.rfind('/') + 1);
  bool bound = false;
  bool few_ranks = false;
  for (char** next = environment; *next != nullptr; ++next) {
    const std::string_view entry = *next;
    if (entry == "OMP_NUM_THREADS=1") return false;
    if (std::ranges::any_of(choices, [&](std::string_view start) { return entry.starts_with(start); })) return false;
    constexpr std::string_view command = "OMPI_COMMAND=";  // A wrapper, such as numactl, may have placed the rank.
    if (entry.starts_with(command) && entry.substr(command.size()) != program) return false;
    bound = bound || entry == "OMPI_MCA_orte_bound_at_launch=1";
    few_ranks = few_ranks || entry == "OMPI_COMM_WORLD_SIZE=1" || entry == "OMPI_COMM_WORLD_SIZE=2";
  }
  return bound && few_ranks;
}

void widen_default_binding(int argc, char** argv, char** environment) {
  if (argc == 0 || !is_bound_by_default(argv[0], environment)) return;
  cpu_set_t cores;
  if (sched_getaffinity(getppid(), sizeof(cores), &cores) == 0) sched_setaffinity(0, sizeof(cores), &cores);
}

// OpenMP and OpenBLAS count the cores as they are loaded, so this has to run before any library's constructor.
[[gnu::used, gnu::section(".preinit_array")]] constexpr auto* at_start = &widen_default_binding;

}  // namespace
