#pragma once

#include <vector>

#include "sbd/chemistry/slater_condon.h"
#include "sbd/linalg/buffer.h"

namespace sbd {

/// Integrals where a device can read them. The originals must outlive this.
class DeviceIntegrals {
 public:
  DeviceIntegrals(Device& device, const Integrals& integrals) : host_(integrals), view_(view_of(integrals)) {
    const auto place = [&](std::span<const double> array) {
      return arrays_.emplace_back(mirror(device, array)).data();
    };
    view_.alpha.one = view_.beta.one = place(integrals.one_electron());
    view_.alpha.two = view_.beta.two = view_.opposite = place(integrals.two_electron());
    if (integrals.restricted()) return;
    view_.beta.one = place(integrals.one_electron(Spin::beta));
    view_.beta.two = place(integrals.two_electron(SpinPair::beta_beta));
    view_.opposite = place(integrals.two_electron(SpinPair::alpha_beta));
  }

  [[nodiscard]] const Integrals& host() const { return host_; }
  [[nodiscard]] const IntegralsView& view() const { return view_; }

 private:
  const Integrals& host_;
  IntegralsView view_;
  std::vector<Buffer<double>> arrays_;
};

}  // namespace sbd
