#include "sbd/linalg/device.h"

#include <atomic>
#include <map>
#include <mutex>

#include "sbd/core/build_flags.h"
#include "sbd/core/error.h"

#ifdef SBD_HAVE_CUDA
#include "sbd/gpu/context.h"
#endif

namespace sbd {
namespace {

struct IdleDevices {
  std::mutex mutex;
  std::multimap<int, std::unique_ptr<Device>> by_ordinal;
  std::atomic<bool> gpu_started = false;
};

IdleDevices& idle_devices() {
  static auto& devices = *new IdleDevices;  // Never destroyed: CUDA may shut down before static objects do.
  return devices;
}

#ifdef SBD_HAVE_CUDA
void make_current(const Device& device) {
  if (device.gpu() != nullptr) device.gpu()->make_current();
}
#else
void make_current(const Device& /*device*/) {}
#endif

}  // namespace

#ifdef SBD_HAVE_CUDA
int gpu_count() { return gpu::device_count(); }
int ordinal_of(const Device& device) { return device.gpu() == nullptr ? cpu_ordinal : device.gpu()->ordinal(); }
#else
int gpu_count() { return 0; }
int ordinal_of(const Device& /*device*/) { return cpu_ordinal; }
std::unique_ptr<Device> make_gpu_device(int /*ordinal*/) { throw BackendError("this build has no CUDA back end"); }
#endif

bool gpu_is_started() { return idle_devices().gpu_started; }

std::shared_ptr<Device> borrow_device(int ordinal) {
  IdleDevices& idle = idle_devices();
  std::unique_ptr<Device> device;
  {
    const std::lock_guard lock(idle.mutex);
    if (auto node = idle.by_ordinal.extract(ordinal)) device = std::move(node.mapped());
  }
  if (!device) device = ordinal == cpu_ordinal ? make_cpu_device() : make_gpu_device(ordinal);
  if (ordinal != cpu_ordinal) idle.gpu_started = true;
  make_current(*device);

  return {device.release(), [&idle, ordinal](Device* returned) {
            // Beyond these sizes, allocation is a small part of a solve, and others may need the memory.
            returned->memory()->trim(Index{1} << (ordinal == cpu_ordinal ? 30 : 33));
            const std::lock_guard lock(idle.mutex);
            idle.by_ordinal.emplace_hint(idle.by_ordinal.lower_bound(ordinal), ordinal, returned);
          }};
}

void release_idle_memory() {
  IdleDevices& idle = idle_devices();
  const std::lock_guard lock(idle.mutex);
  for (const auto& [ordinal, device] : idle.by_ordinal) device->memory()->trim(0);
}

}  // namespace sbd
