#pragma once

#include <cuda_runtime_api.h>

#include <functional>
#include <memory>
#include <string>
#include <type_traits>

#include "sbd/core/build_flags.h"
#include "sbd/gpu/cuda_utility.h"

namespace sbd::gpu {

/// Sole owner of a library's handle.
template <class Handle, auto Destroy>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, std::integral_constant<decltype(Destroy), Destroy>>;

using Stream = Owned<cudaStream_t, cudaStreamDestroy>;
using Event = Owned<cudaEvent_t, cudaEventDestroy>;
using Graph = Owned<cudaGraphExec_t, cudaGraphExecDestroy>;

/// The number of usable GPUs; 0 without a driver.
int device_count();

/// The driver's context of this thread, or null. The runtime's own calls could not restore the lack of one: they would
/// start a context on the first GPU, whichever the solve has used.
void* current_context();
void restore_context(void* context) noexcept;

/// One GPU, with a stream for kernels and one for the transfers beside them.
class Context {
 public:
  /// The GPU must be the current one.
  explicit Context(int ordinal);

  [[nodiscard]] int ordinal() const { return ordinal_; }
  [[nodiscard]] const cudaDeviceProp& properties() const { return properties_; }

  /// Where work is to be queued now.
  [[nodiscard]] cudaStream_t stream() const { return current_; }

  void synchronize() const { SBD_CHECK_CUDA(cudaStreamSynchronize(current_)); }

  /// Waits for something that queued work does to pinned memory, and not for the work after it.
  void wait_until(const std::function<bool()>& has_happened) const;

  /// Follows every kernel launch. A debug build waits, so that a fault names its kernel.
  void check_launch() const;

  /// See Device::mark() and Device::run_beside().
  void mark() const;
  void run_beside(const std::function<void()>& transfers);

  /// Records what `work` queues, without running it.
  [[nodiscard]] Graph capture(const std::function<void()>& work) const;

 private:
  int ordinal_;
  cudaDeviceProp properties_{};
  Stream kernels_;
  Stream transfers_;
  Event marker_;
  cudaStream_t current_ = nullptr;
};

}  // namespace sbd::gpu
