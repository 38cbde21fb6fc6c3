#include "parallel/shared_memory.h"

#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/shm.h>

#include <algorithm>
#include <atomic>
#include <cstring>
#include <numeric>
#include <random>
#include <stdexcept>
#include <utility>

#include "sbd/core/phase.h"

namespace sbd {
namespace {

constexpr Index huge_page = Index{1} << 21;
constexpr int madvise_collapse = 25;  // MADV_COLLAPSE of Linux 6.1, which older headers lack.

}  // namespace

void SharedMemory::Unmap::operator()(void* address) const { munmap(address, bytes); }

void SharedMemory::attach(int id, Index bytes) {
  rlimit limit{};  // The panels of all ranks could use up what this one needs for its vectors.
  if (getrlimit(RLIMIT_AS, &limit) != 0 || limit.rlim_cur != RLIM_INFINITY) return;
  std::size_t room = bytes + huge_page;
  void* start = mmap(nullptr, room, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (start == MAP_FAILED) return;
  addresses_ = {start, Unmap{bytes + huge_page}};
  std::align(huge_page, bytes, start, room);
  shmid_ds status{};
  const bool fits = shmctl(id, IPC_STAT, &status) == 0 && std::cmp_equal(status.shm_segsz, bytes);
  if (fits && shmat(id, start, SHM_REMAP) == start) segment_ = static_cast<std::byte*>(start);
}

std::unique_ptr<SharedMemory> SharedMemory::open(std::shared_ptr<const Communicator> ranks, int slots,
                                                 Index slot_bytes) {
  if (ranks->split_by_node()->size() < ranks->size()) return nullptr;
  auto memory = std::make_unique<SharedMemory>();
  memory->slot_bytes_ = round_up(slot_bytes, huge_page);
  memory->used_.resize(slots);
  const Index bytes = huge_page + slots * memory->slot_bytes_;

  // Ranks in separate containers may know different segments by one id, so the first page holds a token.
  struct Key {
    std::int64_t id;
    std::uint64_t token;
  } key{};
  if (ranks->rank() == 0) {
    std::random_device random;
    const int id = shmget(IPC_PRIVATE, bytes, SHM_NORESERVE | SHM_R | SHM_W);
    key = {id, std::uniform_int_distribution<std::uint64_t>()(random)};
    memory->attach(id, bytes);
    shmctl(id, IPC_RMID, nullptr);  // Linux keeps it, and lets others attach, until the last rank lets go.
    if (memory->segment_ != nullptr) std::memcpy(memory->segment_, &key, sizeof(key));
  }
  ranks->broadcast(std::as_writable_bytes(std::span(&key, 1)), 0);
  if (ranks->rank() != 0) memory->attach(static_cast<int>(key.id), bytes);
  const bool reached = memory->segment_ != nullptr && std::memcmp(memory->segment_, &key, sizeof(key)) == 0;
  if (ranks->reduced(reached ? 1 : 0, Reduction::min) == 0) return nullptr;
  memory->ranks_ = std::move(ranks);
  return memory;
}

std::byte* SharedMemory::slot(int number, Index bytes) {
  if (bytes > slot_bytes_) throw std::logic_error("a slot of shared memory is smaller than its contents");
  used_[number] = std::max(used_[number], bytes);
  return segment_ + huge_page + number * slot_bytes_;
}

void SharedMemory::prepare(int number) const {
  std::byte* start = segment_ + huge_page + number * slot_bytes_;
  const Index bytes = used_[number] / huge_page * huge_page;
  for (Index offset = 0; offset < bytes; offset += huge_page) {
    [[maybe_unused]] const std::byte touched = *static_cast<volatile std::byte*>(start + offset);  // It skips holes.
  }
  madvise(start, bytes, madvise_collapse);
}

Index SharedMemory::used_bytes() const { return std::reduce(used_.begin(), used_.end()); }

void SharedMemory::barrier() const {
  const Phase phase("barrier");
  std::atomic_thread_fence(std::memory_order_seq_cst);
  static_cast<void>(ranks_->reduced(0, Reduction::sum));
  std::atomic_thread_fence(std::memory_order_seq_cst);
}

}  // namespace sbd
