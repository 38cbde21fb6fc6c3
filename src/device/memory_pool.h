#pragma once

#include <atomic>
#include <functional>
#include <map>
#include <mutex>

#include "sbd/core/types.h"

namespace sbd {

/// Counts the bytes in use, and keeps freed blocks for reuse: allocating them anew would cost more than a small solve.
class MemoryPool {
 public:
  struct Block {
    void* address = nullptr;
    Index bytes = 0;
  };

  /// `allocate` returns null when memory has run out.
  MemoryPool(std::function<void*(Index)> allocate, std::function<void(void*)> release)
      : allocate_(std::move(allocate)), release_(std::move(release)) {}
  MemoryPool(const MemoryPool&) = delete;
  MemoryPool& operator=(const MemoryPool&) = delete;
  ~MemoryPool() { trim(0); }

  /// A block of at least `bytes`. Throws MemoryError.
  Block take(Index bytes);
  void give_back(Block block, Index bytes);

  /// A frugal pool frees all kept blocks before it allocates, so that it holds hardly more than is in use.
  void set_frugal(bool frugal) { is_frugal_ = frugal; }

  /// Frees kept blocks until at most `bytes` remain.
  void trim(Index bytes);

  [[nodiscard]] Index kept_bytes() const;

  /// The most bytes asked for at once, beyond those in use at the last reset_peak().
  [[nodiscard]] Index peak_bytes() const;
  void reset_peak();

 private:
  std::function<void*(Index)> allocate_;
  std::function<void(void*)> release_;
  mutable std::recursive_mutex mutex_;  // A result may give its amplitudes back from any thread.
  std::multimap<Index, void*> kept_;
  Index kept_bytes_ = 0;
  Index used_bytes_ = 0;
  Index base_bytes_ = 0;
  Index peak_bytes_ = 0;
  Index record_bytes_ = 0;  // The peak over the pool's whole life.
  std::atomic<bool> is_frugal_ = false;
};

}  // namespace sbd
