#pragma once

#include <array>
#include <memory>
#include <optional>
#include <vector>

#include "sbd/solver/problem.h"

namespace sbd {

/// A wavefunction over any basis, as a start vector: its determinants are matched by their strings. Collective.
class Hint {
 public:
  /// Throws InputError if the orbital or electron counts differ from the problem's.
  Hint(const Problem& problem, std::shared_ptr<const Wavefunction> wavefunction);

  /// Adds the projection on a sector to `vector`, which is zero, and returns its share of the hint's squared norm.
  double project(const Sector& sector, double* vector) const;

  /// That share for each of the subspace's sectors. `scratch` has room for a vector of any.
  [[nodiscard]] std::vector<double> shares(double* scratch) const;

  /// The first sector with the largest share, unless all are zero.
  [[nodiscard]] std::optional<Sector> heaviest_sector(double* scratch) const;

  /// A smaller share is left out. It could lower the energy by no more than this fraction of a gap.
  static constexpr double least_share = 1e-6;

 private:
  /// Calls visit(determinants of the problem's basis, amplitudes) slab by slab. Missing strings have the index -1.
  template <class Visitor>
  void for_each_slab(Visitor visit) const;

  const Problem& problem_;
  std::shared_ptr<const Wavefunction> wavefunction_;
  std::array<std::vector<int>, 2> indices_;         // Per spin: the problem's index of each of the hint's strings.
  std::array<double, max_irreps> irrep_weights_{};  // Squared norms, which spare reading the hint for most sectors.
};

}  // namespace sbd
