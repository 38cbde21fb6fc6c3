#pragma once

#include <array>
#include <vector>

namespace sbd {

/// Spin-resolved density matrices in PySCF's order, dense, with the last index fastest.
struct DensityMatrices {
  std::array<std::vector<double>, 2> one;  ///< Alpha, beta: [p][q] = <p+ q>.
  std::array<std::vector<double>, 3> two;  ///< Alpha-alpha, beta-beta, alpha-beta: [p][q][r][s] = <p+ r+ s q>.
};

}  // namespace sbd
