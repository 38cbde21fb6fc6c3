#include "sbd/parallel/shared_memory.h"

#include <sys/shm.h>

#include <algorithm>
#include <atomic>
#include <cstring>
#include <numeric>
#include <random>
#include <stdexcept>

#include "sbd/core/phase.h"

namespace sbd {
namespace {

constexpr Index page_bytes = 4096;

std::byte* attach(int id) {
  void* address = shmat(id, nullptr, 0);
  return reinterpret_cast<std::intptr_t>(address) == -1 ? nullptr : static_cast<std::byte*>(address);
}

}  // namespace

void SharedMemory::Detach::operator()(std::byte* address) const { shmdt(address); }

std::unique_ptr<SharedMemory> SharedMemory::open(std::shared_ptr<const Communicator> ranks, int slots,
                                                 Index slot_bytes) {
  if (ranks->split_by_node()->size() < ranks->size()) return nullptr;
  auto memory = std::make_unique<SharedMemory>();
  memory->slot_bytes_ = round_up(slot_bytes, page_bytes);
  memory->used_.resize(slots);

  // Ranks in separate containers may know different segments by one id, so the first page holds a token.
  struct Key {
    std::int64_t id;
    std::uint64_t token;
  } key{};
  if (ranks->rank() == 0) {
    std::random_device random;
    const int id = shmget(IPC_PRIVATE, page_bytes + slots * memory->slot_bytes_, SHM_NORESERVE | SHM_R | SHM_W);
    key = {id, std::uniform_int_distribution<std::uint64_t>()(random)};
    memory->segment_.reset(attach(id));
    shmctl(id, IPC_RMID, nullptr);  // Linux keeps it, and lets others attach, until the last rank lets go.
    if (memory->segment_) std::memcpy(memory->segment_.get(), &key, sizeof(key));
  }
  ranks->broadcast(std::as_writable_bytes(std::span(&key, 1)), 0);
  if (ranks->rank() != 0) memory->segment_.reset(attach(static_cast<int>(key.id)));
  const bool reached = memory->segment_ && std::memcmp(memory->segment_.get(), &key, sizeof(key)) == 0;
  if (ranks->reduced(reached ? 1 : 0, Reduction::min) == 0) return nullptr;
  memory->ranks_ = std::move(ranks);
  return memory;
}

std::byte* SharedMemory::slot(int number, Index bytes) {
  if (bytes > slot_bytes_) throw std::logic_error("a slot of shared memory is smaller than its contents");
  used_[number] = std::max(used_[number], bytes);
  return segment_.get() + page_bytes + number * slot_bytes_;
}

Index SharedMemory::used_bytes() const { return std::reduce(used_.begin(), used_.end()); }

void SharedMemory::barrier() const {
  const Phase phase("barrier");
  std::atomic_thread_fence(std::memory_order_seq_cst);
  static_cast<void>(ranks_->reduced(0, Reduction::sum));
  std::atomic_thread_fence(std::memory_order_seq_cst);
}

}  // namespace sbd
