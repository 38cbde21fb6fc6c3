#pragma once

#include <array>
#include <memory>
#include <vector>

#include "space/resident_wavefunction.h"

namespace sbd {

/// A wavefunction over any basis, seen in another: its determinants are matched by their strings. Amplitudes that are
/// on the team's devices stay there. All methods are collective.
class Projection {
 public:
  /// The team must outlive it. Throws InputError if the orbital or electron counts differ.
  Projection(const Team& team, const Basis& basis, const PointGroup& group,
             std::shared_ptr<const Wavefunction> wavefunction);

  /// Of the part of its squared norm that the basis holds, at least the share that lies in an irrep.
  [[nodiscard]] double irrep_share(int irrep) const { return square_ == 0 ? 0 : irrep_squares_[irrep] / square_; }

  /// Adds the projection on a sector to `vector`, which is zero, and returns its share.
  double add_to(const Layout& layout, double* vector) const;

 private:
  void weigh_irreps(const Basis& basis, const PointGroup& group, const std::array<std::vector<int>, 2>& indices);

  const Team& team_;
  std::shared_ptr<const Wavefunction> wavefunction_;
  const ResidentWavefunction* resident_;  // If it is a state, on this team's devices.
  std::array<Buffer<int>, 2> indices_;    // Per spin: the basis's index of each of its strings, or -1.
  std::array<double, max_irreps> irrep_squares_{};
  double square_ = 0;
};

}  // namespace sbd
