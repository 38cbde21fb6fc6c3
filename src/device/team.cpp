#include "device/team.h"

#include "sbd/core/phase.h"

namespace sbd {

Team::Team(Device& device, std::shared_ptr<const Communicator> host, const Grid& grid)
    : device_(device),
      grid_(grid),
      place_(place_of(grid, host->rank())),
      host_(std::move(host)),
      all_(device.connect(host_)) {
  if (grid.tasks == 1) return;
  task_axis_ = grid.tasks == all_->size() ? all_ : all_->split(rank_at(grid, {place_.alpha, place_.beta, 0}));
}

void Team::sum(double* values, Index count) const {
  if (all_->size() == 1) return;
  const Phase phase("allreduce");
  all_->allreduce({values, static_cast<std::size_t>(count)}, Reduction::sum);
}

void Team::sum_shares(double* shard, Index length) const {
  if (grid_.tasks == 1 || length == 0) return;
  const Phase phase("task allreduce");
  task_axis_->allreduce({shard, static_cast<std::size_t>(length)}, Reduction::sum);
}

double Team::dot(const double* x, const double* y, Index length) const {
  const Buffer<double> product(device_, 1);
  device_.dots({x, length, 1}, y, product.data());
  sum(product.data(), 1);
  return copy_weight() * download(device_, product).front();
}

}  // namespace sbd
