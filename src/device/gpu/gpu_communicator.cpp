#include "device/gpu/gpu_communicator.h"

#include <vector>

#include "flags/use_nccl.h"

namespace sbd {
namespace {

/// MPI knows nothing of streams, so it waits for the kernels that write its buffers.
class CudaAwareCommunicator final : public GpuCommunicator {
 public:
  using GpuCommunicator::GpuCommunicator;

  [[nodiscard]] std::string name() const override { return "CUDA-aware MPI"; }
  void allreduce(std::span<double> values, Reduction reduction) const override { ready().allreduce(values, reduction); }
  void broadcast(std::span<std::byte> bytes, int root) const override { ready().broadcast(bytes, root); }
  void exchange(std::span<const Message> messages) const override { ready().exchange(messages); }

 private:
  [[nodiscard]] const Communicator& ready() const {
    context().synchronize();
    return host();
  }
};

/// Copies through pinned host memory.
class StagedCommunicator final : public GpuCommunicator {
 public:
  using GpuCommunicator::GpuCommunicator;

  [[nodiscard]] std::string name() const override { return "MPI staged through the host"; }

  void allreduce(std::span<double> values, Reduction reduction) const override {
    in_stage(std::as_writable_bytes(values), [&](std::span<std::byte> stage) {
      host().allreduce({reinterpret_cast<double*>(stage.data()), values.size()}, reduction);
    });
  }

  void broadcast(std::span<std::byte> bytes, int root) const override {
    in_stage(bytes, [&](std::span<std::byte> stage) { host().broadcast(stage, root); });
  }

  void exchange(std::span<const Message> messages) const override {
    std::size_t bytes = 0;
    for (const Message& message : messages) bytes += message.send.size() + message.receive.size();
    std::span<std::byte> rest = stage(bytes);
    std::vector<Message> staged;
    for (const Message& message : messages) {
      const std::size_t sent = message.send.size();
      copy(rest, message.send);
      staged.push_back({message.peer, rest.first(sent), rest.subspan(sent, message.receive.size())});
      rest = rest.subspan(sent + message.receive.size());
    }
    context().synchronize();
    host().exchange(staged);
    for (std::size_t k = 0; k < staged.size(); ++k) copy(messages[k].receive, staged[k].receive);
    context().synchronize();
  }

 private:
  template <class Collective>
  void in_stage(std::span<std::byte> bytes, Collective collective) const {
    const std::span<std::byte> staged = stage(bytes.size());
    copy(staged, bytes);
    context().synchronize();
    collective(staged);
    copy(bytes, staged);
    context().synchronize();
  }

  [[nodiscard]] std::span<std::byte> stage(std::size_t bytes) const {
    if (bytes > capacity_) {
      stage_.reset();
      capacity_ = 0;
      void* pinned = nullptr;
      SBD_CHECK_CUDA(cudaMallocHost(&pinned, bytes));
      stage_.reset(pinned);
      capacity_ = bytes;
    }
    return {static_cast<std::byte*>(stage_.get()), bytes};
  }

  void copy(std::span<std::byte> to, std::span<const std::byte> from) const {
    if (from.empty()) return;
    SBD_CHECK_CUDA(cudaMemcpyAsync(to.data(), from.data(), from.size(), cudaMemcpyDefault, context().stream()));
  }

  mutable gpu::Owned<void*, cudaFreeHost> stage_;
  mutable std::size_t capacity_ = 0;
};

}  // namespace

std::shared_ptr<const Communicator> gpu_communicator(const std::shared_ptr<const Communicator>& host,
                                                     const gpu::Context& context) {
  if (host->size() == 1) return serial_communicator();
  if constexpr (build::use_nccl) {
    if (auto nccl = nccl_communicator(host, context)) return nccl;
  }
  if (host->takes_gpu_memory()) return std::make_shared<CudaAwareCommunicator>(host, context);
  return std::make_shared<StagedCommunicator>(host, context);
}

}  // namespace sbd
