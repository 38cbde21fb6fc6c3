#pragma once

#include <memory>

#include "device/gpu/context.h"
#include "sbd/parallel/communicator.h"

namespace sbd {

/// The ranks of `host`, for GPU memory, in the order of the context's stream. The context must outlive it.
/// It uses NCCL where that is built in and accepts the ranks, else MPI: directly if CUDA-aware, or staged on the host.
std::shared_ptr<const Communicator> gpu_communicator(const std::shared_ptr<const Communicator>& host,
                                                     const gpu::Context& context);

/// The part that the communicators for GPU memory share.
class GpuCommunicator : public Communicator {
 public:
  GpuCommunicator(std::shared_ptr<const Communicator> host, const gpu::Context& context)
      : host_(std::move(host)), context_(context) {}

  [[nodiscard]] int rank() const final { return host_->rank(); }
  [[nodiscard]] int size() const final { return host_->size(); }
  [[nodiscard]] bool takes_gpu_memory() const final { return true; }
  [[nodiscard]] std::shared_ptr<const Communicator> split(int color) const final {
    return gpu_communicator(host_->split(color), context_);
  }
  [[nodiscard]] std::shared_ptr<const Communicator> split_by_node() const final {
    return gpu_communicator(host_->split_by_node(), context_);
  }

 protected:
  [[nodiscard]] const Communicator& host() const { return *host_; }
  [[nodiscard]] const gpu::Context& context() const { return context_; }

 private:
  std::shared_ptr<const Communicator> host_;
  const gpu::Context& context_;
};

/// Null if NCCL refuses the ranks, as it does when two of them share a GPU.
std::shared_ptr<const Communicator> nccl_communicator(const std::shared_ptr<const Communicator>& host,
                                                      const gpu::Context& context);

}  // namespace sbd
