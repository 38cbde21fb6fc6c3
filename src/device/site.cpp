#include "device/site.h"

#include <omp.h>

#include <algorithm>
#include <cstdlib>

#include "device/tuning.h"

namespace sbd {

Ranks::Ranks(std::shared_ptr<const Communicator> all)
    : all_(std::move(all)), node_(all_->size() == 1 ? all_ : all_->split_by_node()) {}

double Ranks::useful_threads() const {
  return static_cast<double>(std::min(Index{omp_get_max_threads()} * all_->size(), tuning::most_useful_threads));
}

bool Ranks::gpu_start_pays(double determinants) const {
  return determinants > tuning::determinants_per_gpu_start * useful_threads();
}

bool Ranks::gpu_pays(double determinants) const {
  const bool pays = gpu_is_started() ? determinants > tuning::determinants_per_gpu_solve * useful_threads()
                                     : gpu_start_pays(determinants);
  return all_->reduced(pays && gpu_count() > 0 ? 1 : 0, Reduction::min) > 0;
}

int Ranks::own_gpu() const {
  // Ranks that each solve a problem of their own have no communicator to tell them apart, but their launcher does.
  const auto local_rank = [&] {
    for (const char* name : {"OMPI_COMM_WORLD_LOCAL_RANK", "MPI_LOCALRANKID", "SLURM_LOCALID"}) {
      const char* value = std::getenv(name);
      if (value != nullptr && all_->size() == 1) return static_cast<int>(std::strtoul(value, nullptr, 10) % 1024);
    }
    return node_->rank();
  };
  return local_rank() % std::max(gpu_count(), 1);  // Where there is none, borrowing the first fails with the reason.
}

Site::Site(const Ranks& ranks, int ordinal) : ranks_(ranks) {
  ranks.all()->run_together([&] { device_ = borrow_device(ordinal); });
}

Site::~Site() {
  const DeviceScope scope(ordinal());
  team_.reset();
}

Index Site::available_bytes() {
  if (sharers_ == 0) sharers_ = ranks_.node().size() == 1 ? 1 : ranks_.node().split(device_->memory_id())->size();
  const DeviceScope scope(ordinal());
  const double bytes = tuning::usable_memory * static_cast<double>(device_->free_bytes()) / sharers_;
  return static_cast<Index>(ranks_.all()->reduced(bytes, Reduction::min));
}

Team& Site::team(const Grid& grid) {
  if (!team_ || team_->grid() != grid) team_.emplace(*device_, ranks_.all(), grid);
  return *team_;
}

}  // namespace sbd
