#pragma once

#include <stdexcept>

namespace sbd {

/// Base of everything that the library throws. Messages name the offending values.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The caller's data, files or options are unusable.
class InputError : public Error {
 public:
  using Error::Error;
};

/// The problem does not fit in the memory that is available.
class MemoryError : public Error {
 public:
  using Error::Error;
};

/// A back end is missing, or a call into CUDA, cuBLAS, NCCL or MPI failed.
class BackendError : public Error {
 public:
  using Error::Error;
};

}  // namespace sbd
