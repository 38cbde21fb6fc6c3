#pragma once

#include <cublas_v2.h>
#include <dlfcn.h>

#include "sbd/gpu/cuda_utility.h"

/// Throws sbd::BackendError with the call, its place and the error's name, unless the call succeeds.
#define SBD_CHECK_CUBLAS(call) ::sbd::gpu::check_cublas((call), #call, __FILE__, __LINE__)

/// A function of cuBLAS. The library is loaded on first use: linking it would cost every run on the CPU 200 MB.
#define SBD_CUBLAS(name)                                                                                          \
  [] {                                                                                                            \
    static const auto function = reinterpret_cast<decltype(&(name))>(::sbd::gpu::cublas_symbol(SBD_QUOTE(name))); \
    return function;                                                                                              \
  }()
#define SBD_QUOTE(text) #text

namespace sbd::gpu {

inline void* cublas_library() {
  static void* const library = [] {
    void* loaded = dlopen(("libcublas.so." + std::to_string(CUBLAS_VER_MAJOR)).c_str(), RTLD_LAZY);
    if (loaded == nullptr) throw BackendError(std::string("cannot load cuBLAS: ") + dlerror());
    return loaded;
  }();
  return library;
}

inline void* cublas_symbol(const char* name) {
  void* symbol = dlsym(cublas_library(), name);
  if (symbol == nullptr) throw BackendError(std::string("cuBLAS has no function ") + name);
  return symbol;
}

inline void check_cublas(cublasStatus_t status, const char* call, const char* file, int line) {
  if (status != CUBLAS_STATUS_SUCCESS) throw_failure(call, file, line, SBD_CUBLAS(cublasGetStatusName)(status));
}

}  // namespace sbd::gpu
