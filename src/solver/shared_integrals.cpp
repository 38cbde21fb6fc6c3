#include "solver/shared_integrals.h"

#include <algorithm>

#include "models/electronic/integrals/energy_scale.h"
#include "models/electronic/integrals/symmetry.h"
#include "sbd/core/error.h"

namespace sbd {

void SharedIntegrals::replace(std::shared_ptr<const Integrals> integrals) {
  if (!integrals) throw InputError("the integrals are null");
  integrals_ = std::move(integrals);
  ++version_;
  unit_ = energy_unit(*integrals_);
  group_.reset();
}

Symmetry SharedIntegrals::symmetry(const Options& options) {
  if (!options.symmetry) return {PointGroup::trivial(integrals_->orbitals()), false};

  // Integrals of 2-norm v move a residual by a few v, and an energy by v^2 / gap, or by v if two sectors are
  // degenerate.
  const double negligible = std::min(scaled_tolerance(options.tolerance, unit_) / 100, 5e-9 * unit_);
  if (!group_ || negligible < negligible_) {
    group_ = find_point_group(*integrals_, negligible);
    negligible_ = negligible;
  }
  return {*group_, integrals_->restricted()};
}

const DeviceIntegrals& SharedIntegrals::on(Device& device) {
  Copy& copy = copies_[ordinal_of(device)];
  if (copy.version != version_) {
    copy.integrals.emplace(device, *integrals_);
    copy.version = version_;
  }
  return *copy.integrals;
}

}  // namespace sbd
