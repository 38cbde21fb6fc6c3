#pragma once

#include <memory>
#include <span>

#include "device/buffer.h"
#include "parallel/places.h"
#include "parallel/routes.h"
#include "parallel/shared_memory.h"

namespace sbd {

/// The bytes that each of `ranks` sends in a ring allreduce of `length` numbers.
inline Index allreduce_traffic(Index length, int ranks) {
  return 2 * length * Index{sizeof(double)} * (ranks - 1) / ranks;
}

/// The ranks that hold a distributed vector, as one of them sees it. Every plane of the grid holds a whole copy.
class Team {
 public:
  /// Collective.
  Team(Device& device, std::shared_ptr<const Communicator> host, const Grid& grid);

  [[nodiscard]] Device& device() const { return device_; }
  [[nodiscard]] const Grid& grid() const { return grid_; }
  [[nodiscard]] const Place& place() const { return place_; }

  /// All ranks, for host memory and for the device's.
  [[nodiscard]] const std::shared_ptr<const Communicator>& host() const { return host_; }
  [[nodiscard]] const Communicator& all() const { return *all_; }

  /// Null unless these are CPU ranks that keep their panels there.
  [[nodiscard]] SharedMemory* shared_memory() const { return shared_memory_.get(); }
  void share(std::unique_ptr<SharedMemory> memory) { shared_memory_ = std::move(memory); }

  /// Completes sums over a vector's elements, in the device's memory. Every copy of the vector counts, so the caller
  /// multiplies by copy_weight(). Reducing over all planes keeps their decisions alike to the last bit.
  void sum(double* values, Index count) const;
  [[nodiscard]] double copy_weight() const { return 1.0 / grid_.tasks; }

  /// Adds up the shares that the task axis computed of one shard.
  void sum_shares(double* shard, Index length) const;

  /// x . y for distributed vectors with `length` elements here.
  [[nodiscard]] double dot(const double* x, const double* y, Index length) const;

  /// What arrives of items of `width` elements each, in the device's memory.
  template <class T>
  [[nodiscard]] Buffer<T> carried(const Routes& routes, const T* items, Index width = 1) const {
    Buffer<T> arrived;
    host_->run_together([&] { arrived = {device_, routes.arriving() * width}; });
    const Stretch& staying = routes.to(host_->rank());
    copy(device_, items + staying.begin * width, staying.size() * width,
         arrived.data() + routes.from(host_->rank()).begin * width);
    routes.carry(*all_, items, arrived.data(), width * Index{sizeof(T)});
    return arrived;
  }

 private:
  Device& device_;
  Grid grid_;
  Place place_;
  std::shared_ptr<const Communicator> host_;
  std::shared_ptr<const Communicator> all_;
  std::shared_ptr<const Communicator> task_axis_;
  std::unique_ptr<SharedMemory> shared_memory_;
};

}  // namespace sbd
