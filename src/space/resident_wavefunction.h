#pragma once

#include <memory>
#include <vector>

#include "device/team.h"
#include "sbd/basis/wavefunction.h"
#include "space/layout.h"

namespace sbd {

/// Amplitudes that stay where a team has computed them, until they are read. They may outlive that team.
class ResidentWavefunction final : public Wavefunction {
 public:
  /// This rank's part of the projection on one sector.
  struct Part {
    Sector sector;
    std::shared_ptr<const Layout> layout;
    std::shared_ptr<const Buffer<double>> vector;
  };

  /// `group` numbers the irreps of the parts. A state has only one, of norm 1.
  ResidentWavefunction(Basis basis, PointGroup group, const Team& team, std::vector<Part> parts, bool is_state);

  void read(Index first, std::span<double> amplitudes) const override;

  [[nodiscard]] const PointGroup& group() const { return group_; }
  [[nodiscard]] const std::vector<Part>& parts() const { return parts_; }
  [[nodiscard]] bool is_state() const { return is_state_; }

  /// Whether it lies in the memory of that team's devices. Collective.
  [[nodiscard]] bool is_on(const Team& team) const;

  /// Overwrites `amplitudes`, which the device can write, with this rank's share of those of a part. The ranks' shares
  /// add up to them. Collective.
  void read_share(Device& device, const Part& part, Index first, Index count, double* amplitudes) const;

 private:
  void read_part(Device& device, const Part& part, Index first, std::span<double> amplitudes) const;

  PointGroup group_;
  std::vector<Part> parts_;
  std::shared_ptr<const Communicator> communicator_;
  int ordinal_;
  bool is_first_copy_;
  bool is_state_;
};

/// The wavefunction, if it is a state in the memory of that team's devices. Collective.
const ResidentWavefunction* as_state_on(const Team& team, const Wavefunction& wavefunction);

/// Calls visit(first, amplitudes, count) for consecutive slabs in the memory of the team's device, on every rank. Those
/// that are on such devices do not pass through the host. Collective.
void for_each_slab_on(const Team& team, const Wavefunction& wavefunction,
                      const std::function<void(Index, const double*, Index)>& visit);

}  // namespace sbd
