#pragma once

#include <cstddef>
#include <memory>
#include <vector>

#include "sbd/parallel/communicator.h"

namespace sbd {

/// Host memory that all ranks read and write, in slots of equal size. Pages that nobody touches cost nothing.
///
/// It is a System V segment, not an MPI window: a rank that fails can let go of it alone, it leaves nothing behind when
/// a job is killed, and a container's small /dev/shm does not limit it.
class SharedMemory {
 public:
  /// Null on all ranks unless they are on one node, and each can reach the memory. Collective.
  static std::unique_ptr<SharedMemory> open(std::shared_ptr<const Communicator> ranks, int slots, Index slot_bytes);

  /// The start of a slot, of which the caller will use `bytes`.
  [[nodiscard]] std::byte* slot(int number, Index bytes);

  /// Backs what has been asked of a slot with huge pages, if the kernel can. Small ones take ten times as long to map.
  /// One rank does this, before the others touch the slot.
  void prepare(int number) const;

  /// Over all slots, the most that this rank has asked for.
  [[nodiscard]] Index used_bytes() const;

  /// What any rank wrote before this, all can read after it. Collective.
  void barrier() const;

 private:
  struct Unmap {
    Index bytes;
    void operator()(void* address) const;
  };

  void attach(int id, Index bytes);

  std::shared_ptr<const Communicator> ranks_;
  std::unique_ptr<void, Unmap> addresses_{nullptr, Unmap{0}};
  std::byte* segment_ = nullptr;  // Within those, at the start of a huge page.
  Index slot_bytes_ = 0;
  std::vector<Index> used_;
};

}  // namespace sbd
