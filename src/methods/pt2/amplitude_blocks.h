#pragma once

#include <array>

#include "methods/pt2/reach.h"
#include "solver/workplace.h"

namespace sbd {

/// A block of alpha by beta amplitudes for each irrep of the alpha strings. Strings are numbered within their irreps.
struct BlocksView {
  double* values;
  Index starts[max_irreps];
  int widths[max_irreps];

  [[nodiscard]] SBD_HOST_DEVICE double& at(int alpha_irrep, Index alpha, Index beta) const {
    return values[starts[alpha_irrep] + alpha * widths[alpha_irrep] + beta];
  }
};

/// A whole copy of a product's amplitudes on each rank's device, with the symmetry that they have.
class AmplitudeBlocks {
 public:
  /// Collective.
  AmplitudeBlocks(const Workplace& place, const Wavefunction& state);

  /// The workplace's group if the state lies in one of its irreps, and else the trivial one.
  [[nodiscard]] const PointGroup& group() const { return group_; }
  [[nodiscard]] int irrep() const { return irrep_; }

  /// Whether H and the squares of the amplitudes stay as they are when the spins are exchanged.
  [[nodiscard]] bool has_spin_flip() const { return has_spin_flip_; }

  [[nodiscard]] const BlocksView& view() const { return view_; }
  [[nodiscard]] Index bytes() const { return values_.bytes(); }

  /// Per string, the sum of |c|^2 over its partners. They are the same on every rank.
  [[nodiscard]] const std::vector<double>& weights(Spin spin) const { return weights_[static_cast<int>(spin)]; }

 private:
  void fill(const Workplace& place, const Wavefunction& state);

  PointGroup group_;
  int irrep_ = 0;
  bool has_spin_flip_ = false;
  Buffer<double> values_;
  BlocksView view_{};
  std::array<std::vector<double>, 2> weights_;
};

}  // namespace sbd
