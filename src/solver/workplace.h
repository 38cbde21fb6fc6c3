#pragma once

#include "device/team.h"
#include "models/electronic/integrals/device_integrals.h"
#include "sbd/core/phase.h"
#include "sbd/solver/options.h"
#include "space/sector.h"

namespace sbd {

/// Thrown on all ranks when work that has no partial result must end.
struct Interruption {
  Stop cause;
};

/// What a method works with between solves. Its device is the thread's current one for as long as it exists.
struct Workplace {
  const DeviceScope scope;
  const Team& team;
  const DeviceIntegrals& integrals;
  Symmetry symmetry;
  double unit;  ///< Of energy.
  Index bytes;  ///< That each rank may take, on its device and the host together.
  const Options& options;
  const Stopwatch& clock;  ///< For Options::max_seconds.

  [[nodiscard]] Device& device() const { return team.device(); }
  [[nodiscard]] bool on_gpu() const { return device().gpu() != nullptr; }
  [[nodiscard]] const Communicator& ranks() const { return *team.host(); }
  [[nodiscard]] int orbitals() const { return integrals.host().orbitals(); }

  /// Waits for the device, and throws Interruption if the caller wants to stop or the time is up. Collective.
  void check_for_stop() const;

  /// Throws MemoryError unless `needed` bytes fit, and returns what is left beside them.
  Index bytes_beside(double needed, std::string_view purpose) const;  // NOLINT(modernize-use-nodiscard)
};

}  // namespace sbd
