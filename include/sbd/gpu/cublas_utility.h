#pragma once

#include <cublas_v2.h>

#include "sbd/gpu/cuda_utility.h"

/// Throws sbd::BackendError with the call, its place and the error's name, unless the call succeeds.
#define SBD_CHECK_CUBLAS(call) ::sbd::gpu::check_cublas((call), #call, __FILE__, __LINE__)

namespace sbd::gpu {

inline void check_cublas(cublasStatus_t status, const char* call, const char* file, int line) {
  if (status != CUBLAS_STATUS_SUCCESS) throw_failure(call, file, line, cublasGetStatusName(status));
}

}  // namespace sbd::gpu
