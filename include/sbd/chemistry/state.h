#pragma once

#include <array>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "sbd/basis/wavefunction.h"
#include "sbd/chemistry/density_matrices.h"
#include "sbd/chemistry/pt2.h"

namespace sbd {

/// Per-spin arrays are indexed by Spin: alpha first.
struct State {
  double energy = 0;  ///< <H>, with the constant term and without any spin penalty.
  double residual = 0;
  std::string sector;
  std::optional<double> spin_square;  ///< Absent for unrestricted integrals.
  std::array<std::vector<double>, 2> occupancies;
  std::array<std::vector<double>, 2> string_weights;  ///< Per string of the basis: the sum of |c|^2 over its partners.
  std::array<std::vector<double>, 2> string_peaks;    ///< Likewise, the largest |c|^2.
  std::optional<DensityMatrices> density_matrices;
  std::shared_ptr<const Wavefunction> amplitudes;  ///< Normalized. They stay on the device until they are read.
  std::optional<Pt2> pt2;                          ///< If it was asked for, and not stopped.
};

}  // namespace sbd
