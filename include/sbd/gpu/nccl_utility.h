#pragma once

#include <nccl.h>

#include "sbd/gpu/cuda_utility.h"

/// Throws sbd::BackendError with the call, its place and the error's name, unless the call succeeds.
#define SBD_CHECK_NCCL(call) ::sbd::gpu::check_nccl((call), #call, __FILE__, __LINE__)

namespace sbd::gpu {

inline void check_nccl(ncclResult_t status, const char* call, const char* file, int line) {
  if (status != ncclSuccess) throw_failure(call, file, line, ncclGetErrorString(status));
}

}  // namespace sbd::gpu
