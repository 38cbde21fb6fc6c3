#include "sbd/solver/placement.h"

#include <omp.h>

#include <algorithm>
#include <cstdlib>

namespace sbd {
namespace {

/// Starting a GPU takes some tenths of a second, in which a CPU thread solves about 1e5 determinants. Once it runs,
/// only the latency of its launches counts.
bool gpu_pays(Index determinants, int ranks) {
  const Index threads = Index{omp_get_max_threads()} * ranks;
  return determinants > (gpu_is_started() ? 2000 : 100'000) * std::min<Index>(threads, 16);
}

/// Ranks that each solve a problem of their own have no communicator to tell them apart, but their launcher does.
int local_rank(const Communicator& host, const Communicator& node) {
  for (const char* name : {"OMPI_COMM_WORLD_LOCAL_RANK", "MPI_LOCALRANKID", "SLURM_LOCALID"}) {
    if (const char* value = std::getenv(name); value != nullptr && host.size() == 1)
      return static_cast<int>(std::strtoul(value, nullptr, 10) % 1024);
  }
  return node.rank();
}

}  // namespace

Placement::Placement(const Options& options, Index determinants, std::shared_ptr<const Communicator> host)
    : host_(std::move(host)), node_(host_->size() == 1 ? host_ : host_->split_by_node()) {
  const bool pays = options.backend == Backend::automatic && gpu_pays(determinants, host_->size());
  const bool on_gpu =
      options.backend == Backend::gpu || host_->reduced(pays && gpu_count() > 0 ? 1 : 0, Reduction::min) > 0;
  // Where there is no GPU, borrowing the first one fails with the reason.
  host_->run_together(
      [&] { device_ = borrow_device(on_gpu ? local_rank(*host_, *node_) % std::max(gpu_count(), 1) : cpu_ordinal); });
}

Index Placement::available_bytes(const Options& options) const {
  constexpr double usable = 0.95;  // The rest is for libraries' own buffers, and for the error of the estimates.
  const int sharers = node_->size() == 1 ? 1 : node_->split(device_->memory_id())->size();
  double bytes = usable * static_cast<double>(device_->free_bytes()) / sharers;
  if (options.max_memory > 0) bytes = std::min(bytes, static_cast<double>(options.max_memory));
  return static_cast<Index>(host_->reduced(bytes, Reduction::min));
}

}  // namespace sbd
