#pragma once

#include <map>
#include <memory>
#include <optional>

#include "models/electronic/integrals/device_integrals.h"
#include "sbd/solver/options.h"
#include "space/sector.h"

namespace sbd {

/// The caller's integrals, which outlive their use here.
inline std::shared_ptr<const Integrals> borrowed(const Integrals& integrals) {
  return {std::shared_ptr<void>(), &integrals};
}

/// Integrals with what has been made of them: their unit, their symmetry and their copies on devices. Several threads
/// may use it once it has all that they ask for.
class SharedIntegrals {
 public:
  explicit SharedIntegrals(std::shared_ptr<const Integrals> integrals) { replace(std::move(integrals)); }

  [[nodiscard]] const Integrals& host() const { return *integrals_; }
  [[nodiscard]] double unit() const { return unit_; }

  /// Changes with the integrals.
  [[nodiscard]] Index version() const { return version_; }
  void replace(std::shared_ptr<const Integrals> integrals);

  /// What a solve with these options may use. Once a tolerance has been asked for, looser ones get the same.
  [[nodiscard]] Symmetry symmetry(const Options& options);

  /// Its address is the same for every version.
  [[nodiscard]] const DeviceIntegrals& on(Device& device);

 private:
  struct Copy {
    Index version = -1;
    std::optional<DeviceIntegrals> integrals;
  };

  std::shared_ptr<const Integrals> integrals_;
  Index version_ = 0;
  double unit_ = 1;
  std::optional<PointGroup> group_;
  double negligible_ = 0;       // The norm of the integrals that may break that group.
  std::map<int, Copy> copies_;  // By ordinal.
};

}  // namespace sbd
