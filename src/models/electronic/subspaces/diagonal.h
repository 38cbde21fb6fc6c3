#pragma once

#include "models/electronic/integrals/device_integrals.h"
#include "space/products/panel_operator.h"

namespace sbd {

/// The diagonal of H over a product basis is E[a] + E[b] + sum over r in b of J[a][r]. This holds E and J.
class DiagonalFactors {
 public:
  DiagonalFactors(Device& device, const DeviceIntegrals& integrals, const LocalPartition& partition);

  /// This and the arguments must outlive it.
  [[nodiscard]] DiagonalWriter diagonal(Device& device, const TileLayout& layout) const;

 private:
  int orbitals_;
  Buffer<double> alpha_energies_;
  Buffer<double> beta_energies_;
  Buffer<double> fields_;
};

DiagonalWriter spin_square_diagonal(Device& device, const TileLayout& layout);

}  // namespace sbd
