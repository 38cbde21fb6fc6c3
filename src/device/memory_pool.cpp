#include "device/memory_pool.h"

#include <fmt/core.h>

#include <algorithm>

#include "sbd/core/error.h"

namespace sbd {

MemoryPool::Block MemoryPool::take(Index bytes) {
  constexpr Index granule = Index{1} << 12;
  constexpr Index spare_bytes = Index{1} << 26;
  const std::lock_guard lock(mutex_);
  Block block{nullptr, round_up(bytes, granule)};
  const auto fit = kept_.lower_bound(block.bytes);
  if (fit != kept_.end() && fit->first <= block.bytes + block.bytes / 4) {
    block = {fit->second, fit->first};
    kept_bytes_ -= block.bytes;
    kept_.erase(fit);
  } else {
    // Blocks of sizes that no longer occur must not pile up.
    if (is_frugal_ || kept_bytes_ > spare_bytes + 2 * record_bytes_) trim(0);
    block.address = allocate_(block.bytes);
    if (block.address == nullptr) {
      trim(0);
      block.address = allocate_(block.bytes);
    }
    if (block.address == nullptr) {
      throw MemoryError(fmt::format("cannot allocate {} bytes beside the {} in use", bytes, used_bytes_));
    }
  }
  used_bytes_ += bytes;
  peak_bytes_ = std::max(peak_bytes_, used_bytes_);
  record_bytes_ = std::max(record_bytes_, used_bytes_);
  return block;
}

void MemoryPool::give_back(Block block, Index bytes) {
  const std::lock_guard lock(mutex_);
  kept_.emplace(block.bytes, block.address);
  kept_bytes_ += block.bytes;
  used_bytes_ -= bytes;
}

void MemoryPool::trim(Index bytes) {
  const std::lock_guard lock(mutex_);
  while (kept_bytes_ > bytes) {
    const auto largest = std::prev(kept_.end());
    release_(largest->second);
    kept_bytes_ -= largest->first;
    kept_.erase(largest);
  }
}

Index MemoryPool::kept_bytes() const {
  const std::lock_guard lock(mutex_);
  return kept_bytes_;
}

Index MemoryPool::peak_bytes() const {
  const std::lock_guard lock(mutex_);
  return peak_bytes_ - base_bytes_;
}

void MemoryPool::reset_peak() {
  const std::lock_guard lock(mutex_);
  base_bytes_ = peak_bytes_ = used_bytes_;
}

}  // namespace sbd
