#pragma once

#include "models/electronic/factored/families.h"
#include "models/electronic/factored/string_hamiltonian.h"
#include "models/electronic/subspaces/subspace.h"
#include "space/products/links.h"

namespace sbd {

/// What the Hamiltonian of one spin would take on the busiest rank, in each way to keep it and in so many panels.
class SameSpinEstimate {
 public:
  SameSpinEstimate(const Partition& partition, const SubspaceRequest& request, Spin spin,
                   const Connectivity& connectivity);

  [[nodiscard]] Storage fastest() const;
  [[nodiscard]] bool allows(Storage storage) const;

  /// The elements that it multiplies each vector by, and those of a whole product.
  [[nodiscard]] double elements(Storage storage) const;
  [[nodiscard]] double multiply_adds(Storage storage) const { return elements(storage) * vectors_; }

  [[nodiscard]] double bytes(Storage storage, int panels) const;
  [[nodiscard]] double cost(Storage storage, int panels) const;

 private:
  [[nodiscard]] double members(int panels) const;

  bool on_gpu_;
  bool mixed_;
  Spin spin_;
  Connectivity connectivity_;
  Particles particles_;
  int parts_;       // The ranks that share its strings.
  double strings_;  // Of all of those. There are none for beta under spin flip.
  double longest_irrep_ = 0;
  double square_;
  double vectors_;  // The rank's strings of the other spin, per irrep.
  bool is_dense_affordable_;
};

/// Over how many ranks the strings of a spin are spread for their work.
inline int ranks_along(const Grid& grid, Spin spin) {
  return spin == Spin::alpha ? grid.alpha * grid.tasks : grid.beta;
}

}  // namespace sbd
