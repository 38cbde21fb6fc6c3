#include "solver/workplace.h"

#include <fmt/core.h>

#include <array>

#include "sbd/core/error.h"

namespace sbd {

void Workplace::check_for_stop() const {
  const auto& should_stop = options.callbacks.should_stop;
  if (!should_stop && std::isinf(options.max_seconds)) return;
  device().synchronize();
  std::array flags = {static_cast<double>(should_stop && should_stop()),
                      static_cast<double>(clock.seconds() > options.max_seconds)};
  ranks().allreduce(flags, Reduction::max);
  if (flags[0] > 0) throw Interruption{Stop::requested};
  if (flags[1] > 0) throw Interruption{Stop::time_limit};
}

Index Workplace::bytes_beside(double needed, std::string_view purpose) const {
  if (needed < static_cast<double>(bytes)) return bytes - static_cast<Index>(needed);
  throw MemoryError(
      fmt::format("{} needs {:.0f} bytes per rank, but only {} are left", purpose, needed, std::max<Index>(bytes, 0)));
}

}  // namespace sbd
