#pragma once

#include <cuda_runtime_api.h>

#include <string>

#include "sbd/core/error.h"

/// Throws sbd::BackendError with the call, its place and the error's name, unless the call succeeds.
#define SBD_CHECK_CUDA(call) ::sbd::gpu::check_cuda((call), #call, __FILE__, __LINE__)

namespace sbd::gpu {

[[noreturn]] inline void throw_failure(const char* call, const char* file, int line, const std::string& cause) {
  throw BackendError(std::string(call) + " failed at " + file + ":" + std::to_string(line) + ": " + cause);
}

inline void check_cuda(cudaError_t status, const char* call, const char* file, int line) {
  if (status == cudaSuccess) return;
  throw_failure(call, file, line, std::string(cudaGetErrorName(status)) + " (" + cudaGetErrorString(status) + ")");
}

}  // namespace sbd::gpu
