#pragma once

#include "device/buffer.h"
#include "sbd/basis/basis.h"

namespace sbd {

/// The list with more determinants, which are distinct and new to it. `keys` is in the device's memory, and has the
/// words of each one's alpha string and then those of its beta string. Throws MemoryError if the strings become too
/// many.
Basis extended(Device& device, const Basis& list, const Buffer<Word>& keys);

}  // namespace sbd
