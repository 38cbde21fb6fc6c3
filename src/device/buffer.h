#pragma once

#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "device/device.h"

namespace sbd {

/// An uninitialized array in a device's memory.
template <class T>
class Buffer {
 public:
  Buffer() = default;
  Buffer(std::shared_ptr<MemoryPool> pool, Index size) : size_(size) {
    if (size == 0) return;
    block_ = pool->take(bytes());
    pool_ = std::move(pool);
  }
  Buffer(const Device& device, Index size) : Buffer(device.memory(), size) {}
  Buffer(Buffer&& other) noexcept { swap(other); }
  Buffer& operator=(Buffer&& other) noexcept {
    Buffer(std::move(other)).swap(*this);
    return *this;
  }
  ~Buffer() {
    if (pool_) pool_->give_back(block_, bytes());
  }

  /// Memory that someone else owns.
  static Buffer borrowed(T* data, Index size) {
    Buffer buffer;
    buffer.block_.address = const_cast<std::remove_const_t<T>*>(data);
    buffer.size_ = size;
    return buffer;
  }

  [[nodiscard]] T* data() const { return static_cast<T*>(block_.address); }
  [[nodiscard]] Index size() const { return size_; }
  [[nodiscard]] Index bytes() const { return size_ * static_cast<Index>(sizeof(T)); }

 private:
  void swap(Buffer& other) noexcept {
    std::swap(pool_, other.pool_);
    std::swap(block_, other.block_);
    std::swap(size_, other.size_);
  }

  std::shared_ptr<MemoryPool> pool_;
  MemoryPool::Block block_;
  Index size_ = 0;
};

template <class T>
void copy(Device& device, const T* from, Index count, T* to) {
  device.copy(to, from, count * static_cast<Index>(sizeof(T)));
}

template <class T>
void zero(Device& device, T* to, Index count) {
  device.zero(to, count * static_cast<Index>(sizeof(T)));
}

template <class T>
Buffer<T> zeros(Device& device, Index size) {
  Buffer<T> buffer(device, size);
  zero(device, buffer.data(), size);
  return buffer;
}

/// A copy of a host vector or span, which may be freed at once.
template <class Range>
auto upload(Device& device, const Range& host) {
  Buffer<typename Range::value_type> buffer(device, std::ssize(host));
  copy(device, host.data(), buffer.size(), buffer.data());
  return buffer;
}

/// Host data that outlives the buffer, where the device can read it: a copy on a GPU, the data itself on the CPU.
template <class Range>
auto mirror(Device& device, const Range& host) {
  using T = typename Range::value_type;
  if (device.gpu() != nullptr) return upload(device, host);
  return Buffer<T>::borrowed(const_cast<T*>(host.data()), std::ssize(host));
}

template <class T>
void append(Device& device, Buffer<T>& buffer, Buffer<T> more) {
  if (buffer.size() == 0) std::swap(buffer, more);
  if (more.size() == 0) return;
  Buffer<T> both(device, buffer.size() + more.size());
  copy(device, buffer.data(), buffer.size(), both.data());
  copy(device, more.data(), more.size(), both.data() + buffer.size());
  buffer = std::move(both);
}

template <class T>
std::vector<T> download(Device& device, const T* from, Index count) {
  std::vector<T> host(count);
  copy(device, from, count, host.data());
  device.synchronize();
  return host;
}

template <class T>
std::vector<T> download(Device& device, const Buffer<T>& buffer) {
  return download(device, buffer.data(), buffer.size());
}

}  // namespace sbd
