#include "device/gpu/context.h"

#include <cuda.h>
#include <dlfcn.h>

#include <stdexcept>

#include "flags/debug.h"
#include "sbd/core/types.h"

namespace sbd::gpu {
namespace {

Stream make_stream(int priority) {
  cudaStream_t stream = nullptr;
  SBD_CHECK_CUDA(cudaStreamCreateWithPriority(&stream, cudaStreamNonBlocking, priority));
  return Stream(stream);
}

/// Linking the driver would keep the library from loading on a machine without one.
template <class Function>
Function* driver_function(const char* name) {
  static void* const driver = dlopen("libcuda.so.1", RTLD_LAZY);
  static void* const function = dlsym(driver, name);
  return reinterpret_cast<Function*>(function);
}

}  // namespace

void* current_context() {
  CUcontext context = nullptr;
  driver_function<decltype(cuCtxGetCurrent)>("cuCtxGetCurrent")(&context);
  return context;
}

void restore_context(void* context) noexcept {
  driver_function<decltype(cuCtxSetCurrent)>("cuCtxSetCurrent")(static_cast<CUcontext>(context));
}

int device_count() {
  int count = 0;
  return cudaGetDeviceCount(&count) == cudaSuccess ? count : 0;
}

Context::Context(int ordinal) : ordinal_(ordinal) {
  SBD_CHECK_CUDA(cudaGetDeviceProperties(&properties_, ordinal));
  kernels_ = make_stream(0);
  transfers_ = make_stream(-1);  // The higher priority lets NCCL's kernels in between the blocks of a long product.
  current_ = kernels_.get();
  cudaEvent_t event = nullptr;
  SBD_CHECK_CUDA(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
  marker_.reset(event);
}

void Context::check_launch() const {
  SBD_CHECK_CUDA(cudaGetLastError());
  if constexpr (build::debug) synchronize();
}

void Context::wait_until(const std::function<bool()>& has_happened) const {
  constexpr int polls_per_query = 1 << 16;  // A query takes long, but only it can tell that a kernel has failed.
  for (Index polls = 1; !has_happened(); ++polls) {
    if (polls % polls_per_query != 0) continue;
    const cudaError_t queued_work = cudaStreamQuery(current_);
    if (queued_work == cudaErrorNotReady) continue;
    SBD_CHECK_CUDA(queued_work);
    if (!has_happened()) throw std::logic_error("the GPU has finished without what was waited for");
  }
}

void Context::mark() const { SBD_CHECK_CUDA(cudaEventRecord(marker_.get(), current_)); }

void Context::run_beside(const std::function<void()>& transfers) {
  SBD_CHECK_CUDA(cudaStreamWaitEvent(transfers_.get(), marker_.get()));
  current_ = transfers_.get();
  try {
    transfers();
    mark();
  } catch (...) {
    current_ = kernels_.get();
    throw;
  }
  current_ = kernels_.get();
  SBD_CHECK_CUDA(cudaStreamWaitEvent(current_, marker_.get()));
}

Graph Context::capture(const std::function<void()>& work) const {
  cudaGraph_t recording = nullptr;
  SBD_CHECK_CUDA(cudaStreamBeginCapture(current_, cudaStreamCaptureModeThreadLocal));
  try {
    work();
  } catch (...) {
    if (cudaStreamEndCapture(current_, &recording) == cudaSuccess) cudaGraphDestroy(recording);
    throw;
  }
  SBD_CHECK_CUDA(cudaStreamEndCapture(current_, &recording));
  const Owned<cudaGraph_t, cudaGraphDestroy> owner(recording);
  cudaGraphExec_t graph = nullptr;
  SBD_CHECK_CUDA(cudaGraphInstantiateWithFlags(&graph, recording, 0));
  return Graph(graph);
}

}  // namespace sbd::gpu
