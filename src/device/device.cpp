#include "device/device.h"

#include <fmt/core.h>
#include <omp.h>
#include <pthread.h>

#include <atomic>
#include <map>
#include <mutex>

#include "device/tuning.h"
#include "sbd/core/build_flags.h"
#include "sbd/core/error.h"

#ifdef SBD_HAVE_CUDA
#include "device/gpu/context.h"
#endif

namespace sbd {
namespace {

struct IdleDevices {
  std::mutex mutex;
  std::multimap<int, std::unique_ptr<Device>> by_ordinal;
  std::atomic<bool> gpu_started = false;
};

IdleDevices*& idle_devices() {
  static auto* devices = new IdleDevices;  // Never destroyed: CUDA may shut down before static objects do.
  return devices;
}

std::atomic<bool> cuda_is_started = false;    // Counting the GPUs is enough to start it.
std::atomic<bool> cuda_is_inherited = false;  // It was started before a fork, which it does not survive.

/// A child has none of its parent's threads, but GNU OpenMP would wait for them. Once they have been ended, both
/// processes start new ones at their next parallel region.
void before_fork() {
  idle_devices();  // So that the child finds it initialized.
  omp_pause_resource_all(omp_pause_soft);
}

/// The parent's devices are abandoned: a thread that is gone may hold their locks, and a GPU's cannot even be freed.
void after_fork_in_child() {
  idle_devices() = new IdleDevices;
  cuda_is_inherited = cuda_is_started.load();
}

// At load time, since threads may start before any device is borrowed.
[[maybe_unused]] const int fork_handlers = pthread_atfork(before_fork, nullptr, after_fork_in_child);

#ifdef SBD_HAVE_CUDA
const char* why_no_gpu() {
  int count = 0;  // If another library started CUDA in the parent, only the driver can tell.
  if (cuda_is_inherited || cudaGetDeviceCount(&count) == cudaErrorInitializationError) {
    return "CUDA cannot start in a process that was forked from one that had started it; "
           "use the \"spawn\" start method of multiprocessing, or fork before the first use of a GPU";
  }
  return "no usable GPU was found";
}
#else
const char* why_no_gpu() { return "this build has no CUDA"; }
#endif

std::unique_ptr<Device> make_device(int ordinal) {
  if (ordinal == cpu_ordinal) return make_cpu_device();
  if (gpu_count() == 0) throw BackendError(std::string("the GPU back end was asked for, but ") + why_no_gpu());
  if (ordinal >= gpu_count()) {
    throw BackendError(fmt::format("GPU {} was asked for, but only 0 to {} were found", ordinal, gpu_count() - 1));
  }
  const DeviceScope scope(ordinal);
  return make_gpu_device(ordinal);
}

/// Even a call that frees memory would start a context on a thread that has none.
void trim(const Device& device, Index bytes) {
  if (device.memory()->kept_bytes() <= bytes) return;
  const DeviceScope scope(ordinal_of(device));
  device.memory()->trim(bytes);
}

}  // namespace

#ifdef SBD_HAVE_CUDA
int gpu_count() {
  const int count = cuda_is_inherited ? 0 : gpu::device_count();
  if (count > 0) cuda_is_started = true;
  return count;
}
int ordinal_of(const Device& device) { return device.gpu() == nullptr ? cpu_ordinal : device.gpu()->ordinal(); }

DeviceScope::DeviceScope(int ordinal) {
  if (ordinal == cpu_ordinal) return;
  void* context = gpu::current_context();
  SBD_CHECK_CUDA(cudaSetDevice(ordinal));
  callers_context_ = context;
}
DeviceScope::~DeviceScope() {
  if (callers_context_) gpu::restore_context(*callers_context_);
}
#else
DeviceScope::DeviceScope(int /*ordinal*/) {}
DeviceScope::~DeviceScope() { callers_context_.reset(); }
int gpu_count() { return 0; }
int ordinal_of(const Device& /*device*/) { return cpu_ordinal; }
std::unique_ptr<Device> make_gpu_device(int /*ordinal*/) { throw BackendError("this build has no CUDA back end"); }
#endif

bool gpu_is_started() { return idle_devices()->gpu_started; }

std::shared_ptr<Device> borrow_device(int ordinal) {
  IdleDevices& idle = *idle_devices();
  std::unique_ptr<Device> device;
  {
    const std::lock_guard lock(idle.mutex);
    if (auto node = idle.by_ordinal.extract(ordinal)) device = std::move(node.mapped());
  }
  if (!device) device = make_device(ordinal);
  if (ordinal != cpu_ordinal) idle.gpu_started = true;

  return {device.release(), [&idle, ordinal](Device* returned) {
            trim(*returned, tuning::idle_bytes(ordinal != cpu_ordinal));
            const std::lock_guard lock(idle.mutex);
            idle.by_ordinal.emplace_hint(idle.by_ordinal.lower_bound(ordinal), ordinal, returned);
          }};
}

void release_idle_memory() {
  IdleDevices& idle = *idle_devices();
  const std::lock_guard lock(idle.mutex);
  for (const auto& [ordinal, device] : idle.by_ordinal) trim(*device, 0);
}

}  // namespace sbd
