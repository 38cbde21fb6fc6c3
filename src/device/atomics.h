// What the threads of a kernel may do to the same memory, on either back end. None of it orders other accesses.
#pragma once

#include <atomic>

#include "sbd/core/bits.h"

namespace sbd {

template <class T>
SBD_HOST_DEVICE void atomic_add(T* address, T value) {
#ifdef __CUDA_ARCH__
  atomicAdd(address, value);
#else
#pragma omp atomic
  *address += value;
#endif
}

/// For values that are not negative, whose order is that of their bit patterns.
SBD_HOST_DEVICE inline void atomic_max(double* address, double value) {
#ifdef __CUDA_ARCH__
  if (value > *address) atomicMax(reinterpret_cast<long long*>(address), __double_as_longlong(value));
#else
  const std::atomic_ref<double> maximum(*address);
  double seen = maximum.load(std::memory_order_relaxed);
  while (value > seen && !maximum.compare_exchange_weak(seen, value, std::memory_order_relaxed)) {
  }
#endif
}

SBD_HOST_DEVICE inline void atomic_or(std::uint32_t* address, std::uint32_t bits) {
#ifdef __CUDA_ARCH__
  atomicOr(address, bits);
#else
  std::atomic_ref(*address).fetch_or(bits, std::memory_order_relaxed);
#endif
}

/// Adds to a counter, and returns what it was.
SBD_HOST_DEVICE inline Index atomic_claim(Index* counter, Index count) {
#ifdef __CUDA_ARCH__
  return static_cast<Index>(atomicAdd(reinterpret_cast<unsigned long long*>(counter), count));
#else
  return std::atomic_ref(*counter).fetch_add(count, std::memory_order_relaxed);
#endif
}

/// Stores `value` if the word is 0, and tells whether it now has that value. A word that is not 0 must never change.
SBD_HOST_DEVICE inline bool atomic_settle(Word* word, Word value) {
#ifdef __CUDA_ARCH__
  Word seen = *word;  // Only a 0 can be stale.
  if (seen == 0) seen = atomicCAS(reinterpret_cast<unsigned long long*>(word), 0, value);
#else
  const std::atomic_ref shared(*word);
  Word seen = shared.load(std::memory_order_relaxed);
  if (seen == 0) shared.compare_exchange_strong(seen, value, std::memory_order_relaxed);
#endif
  return seen == 0 || seen == value;
}

/// What one index contributes to two sums.
struct Sums {
  double first = 0;
  double second = 0;

  SBD_HOST_DEVICE Sums& operator+=(const Sums& other) { return *this = {first + other.first, second + other.second}; }
};

}  // namespace sbd
