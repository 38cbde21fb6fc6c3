#include "models/electronic/integrals/device_integrals.h"

namespace sbd {

DeviceIntegrals::DeviceIntegrals(Device& device, const Integrals& integrals)
    : host_(&integrals), view_(view_of(integrals)) {
  if (device.gpu() == nullptr) return;
  view_.alpha.one = view_.beta.one = place(device, integrals.one_electron());
  view_.alpha.two = view_.beta.two = view_.opposite = place(device, integrals.two_electron());
  if (integrals.restricted()) return;
  view_.beta.one = place(device, integrals.one_electron(Spin::beta));
  view_.beta.two = place(device, integrals.two_electron(SpinPair::beta_beta));
  view_.opposite = place(device, integrals.two_electron(SpinPair::alpha_beta));
}

// From pinned memory, the transfer runs beside the rest of the set-up. Large arrays are not worth pinning.
const double* DeviceIntegrals::place(Device& device, std::span<const double> array) {
  if (array.size() <= std::size_t{1} << 21) {
    const Buffer<double>& pinned = arrays_.emplace_back(device.pinned_memory(), std::ssize(array));
    copy(*borrow_device(cpu_ordinal), array.data(), pinned.size(), pinned.data());
    array = {pinned.data(), array.size()};
  }
  return arrays_.emplace_back(upload(device, array)).data();
}

}  // namespace sbd
