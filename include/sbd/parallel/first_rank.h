// Work that rank 0 does for all, such as reading and writing files.
#pragma once

#include <functional>

#include "sbd/parallel/communicator.h"

namespace sbd {

/// Collective. Runs `work`, which must not communicate, on rank 0 alone. If it throws, every rank throws.
inline void run_on_first_rank(const Communicator& communicator, const std::function<void()>& work) {
  communicator.run_together([&] {
    if (communicator.rank() == 0) work();
  });
}

}  // namespace sbd
