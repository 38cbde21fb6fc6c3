#pragma once

#include <vector>

#include "device/buffer.h"
#include "models/electronic/integrals/slater_condon.h"

namespace sbd {

/// Integrals where a device can read them. The originals must outlive this.
class DeviceIntegrals {
 public:
  DeviceIntegrals(Device& device, const Integrals& integrals);

  [[nodiscard]] const Integrals& host() const { return *host_; }
  [[nodiscard]] const IntegralsView& view() const { return view_; }

 private:
  const double* place(Device& device, std::span<const double> array);

  const Integrals* host_;
  IntegralsView view_;
  std::vector<Buffer<double>> arrays_;
};

}  // namespace sbd
