#include "sbd/methods/orbitals.h"

#include <fmt/core.h>

#include <Eigen/Core>
#include <algorithm>
#include <cmath>

#include "core/threads.h"
#include "davidson/dense_eigen.h"
#include "methods/orbitals/natural_orbitals.h"
#include "sbd/core/error.h"
#include "sbd/core/phase.h"

namespace sbd {
namespace {

/// Eigen has the first index fastest, so it sees the transpose: a row per new orbital.
Eigen::Map<const Eigen::MatrixXd> transpose_of(const std::vector<double>& square) {
  const Index size = std::llround(std::sqrt(square.size()));
  return {square.data(), size, size};
}

/// In place, for a packed symmetric matrix whose elements lie `stride` apart.
void rotate_packed(double* packed, Index stride, const std::vector<double>& rotation) {
  const auto transpose = transpose_of(rotation);
  const auto n = static_cast<int>(transpose.rows());
  Eigen::MatrixXd square(n, n);
  for (int k = 0; k < n * n; ++k) square.data()[k] = packed[pair_index(k / n, k % n) * stride];
  square = transpose * square * transpose.transpose();
  for (int k = 0; k < n * n; ++k) packed[pair_index(k / n, k % n) * stride] = square.data()[k];
}

}  // namespace

Integrals rotated(const Integrals& integrals, const Rotation& rotation) {
  const Phase phase("rotate integrals");
  const int n = integrals.orbitals();
  if (std::ssize(rotation[0]) != Index{n} * n || rotation[1].size() != rotation[0].size()) {
    throw InputError(fmt::format("a rotation of {} orbitals needs {} numbers per spin", n, n * n));
  }
  Integrals result = integrals;
  const auto writable = [](std::span<const double> array) { return const_cast<double*>(array.data()); };
  const Index pairs = pair_count(n);
  for (int side = 0; side < (integrals.restricted() ? 1 : 2); ++side) {
    rotate_packed(writable(result.one_electron(static_cast<Spin>(side))), 1, rotation[side]);
  }
  for (int block = 0; block < (integrals.restricted() ? 1 : 3); ++block) {
    const auto spins = static_cast<SpinPair>(block);
    double* two = writable(result.two_electron(spins));
    for_each_on_threads(
        pairs, [&](Index pq) { rotate_packed(two + pq * pairs, 1, rotation[spins == SpinPair::alpha_alpha ? 0 : 1]); });
    for_each_on_threads(
        pairs, [&](Index rs) { rotate_packed(two + rs, pairs, rotation[spins == SpinPair::beta_beta ? 1 : 0]); });
    for (Index pq = 0; pq < pairs && spins != SpinPair::alpha_beta; ++pq) {  // Images must be equal to the last bit.
      for (Index rs = 0; rs < pq; ++rs) two[rs * pairs + pq] = two[pq * pairs + rs];
    }
  }
  return result;
}

Rotation no_rotation(int orbitals) {
  std::vector<double> identity(Index{orbitals} * orbitals);
  for (Index p = 0; p < orbitals; ++p) identity[p * orbitals + p] = 1;
  return {identity, identity};
}

Rotation followed_by(const Rotation& first, const Rotation& second) {
  Rotation both;
  for (int side = 0; side < 2; ++side) {
    const Eigen::MatrixXd transpose = transpose_of(second[side]) * transpose_of(first[side]);
    both[side].assign(transpose.data(), transpose.data() + transpose.size());
  }
  return both;
}

Rotation to_natural_orbitals(std::span<const State> states, const PointGroup& group, bool restricted) {
  const auto n = static_cast<int>(group.orbital_irreps.size());
  Rotation rotation = no_rotation(n);
  for (int side = 0; side < 2; ++side) {
    Eigen::MatrixXd density = Eigen::MatrixXd::Zero(n, n);
    for (const State& state : states) {
      const auto& one = state.density_matrices.value().one;
      density += transpose_of(one[restricted ? 0 : side]) + transpose_of(one[restricted ? 1 : side]);
    }
    for (int irrep = 0; irrep < group.irreps; ++irrep) {
      std::vector<int> members;
      for (int p = 0; p < n; ++p) {
        if (group.orbital_irreps[p] == irrep) members.push_back(p);
      }
      if (members.empty()) continue;
      std::ranges::stable_sort(members, {}, [&](int p) { return density(p, p); });
      const Eigen::MatrixXd vectors = diagonalize(density(members, members)).vectors;
      for (Index k = 0; k < vectors.cols(); ++k) {
        const double sign = vectors(k, k) < 0 ? -1 : 1;
        for (Index i = 0; i < vectors.rows(); ++i) rotation[side][members[i] * n + members[k]] = sign * vectors(i, k);
      }
    }
  }
  return rotation;
}

}  // namespace sbd
