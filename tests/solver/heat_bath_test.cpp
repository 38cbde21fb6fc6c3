// Heat-bath expansion against the reference's Hamiltonian over the full space.
#include <cmath>
#include <set>

#include "sbd/methods/heat_bath.h"
#include "solver/harness.h"

namespace sbd::test {
namespace {

/// Per determinant D of the full space, the largest |H_DJ c_J| over the parents J; infinity for a parent.
Vector importances(const Matrix& matrix, const Basis& full, std::span<const State> states, double truncation) {
  Vector largest(full.size());
  for (const State& state : states) {
    const std::vector<Index> positions = positions_in(full, state.amplitudes->basis());
    const Vector amplitudes = state.amplitudes->read_all();
    for (std::size_t k = 0; k < positions.size(); ++k) {
      if (amplitudes[k] * amplitudes[k] <= truncation) continue;
      Vector parent(full.size());
      parent[positions[k]] = amplitudes[k];
      const Vector column = matrix.apply(parent);
      for (Index i = 0; i < full.size(); ++i) largest[i] = std::max(largest[i], std::abs(column[i]));
      largest[positions[k]] = std::numeric_limits<double>::infinity();
    }
  }
  return largest;
}

std::vector<Index> positions_above(const Vector& values, double cutoff) {
  std::vector<Index> positions;
  for (Index i = 0; i < std::ssize(values); ++i) {
    if (values[i] > cutoff) positions.push_back(i);
  }
  return positions;
}

TEST_P(EveryBackend, RanksExpandAListAsBruteForceDoes) {
  const Basis full = full_basis(7, 3, 2);
  for (const Orbitals kind : {Orbitals::restricted, Orbitals::unrestricted}) {
    const Integrals integrals = random_integrals({7, 1, Character::correlated, kind});
    const Matrix matrix = hamiltonian(integrals, full);
    const Result result = solve(integrals, random_determinants(full, 0.04, 1));
    std::set<std::size_t> sizes;
    for (const double truncation : {0.0, 1e-3}) {
      const Vector expected = importances(matrix, full, result.states, truncation);
      for (const double cutoff : {10.0, 3e-2, 3e-3, 3e-4, 1e-12}) {
        const Basis expanded =
            HeatBath(integrals, {cutoff, truncation}, world(), options).expand(result.states[0]).value();
        EXPECT_EQ(positions_in(full, expanded), positions_above(expected, cutoff)) << cutoff << ", " << truncation;
        sizes.insert(expanded.size());
      }
    }
    EXPECT_GE(sizes.size(), 6);
    EXPECT_FALSE(HeatBath(integrals, {.truncation = 1.5}, world(), options).expand(result.states[0]).has_value());
  }
}

TEST_P(EveryBackend, RanksFillAListWithTheMostImportantChildrenOfAllRoots) {
  options.roots = 2;
  const Basis full = full_basis(7, 3, 2);
  const Integrals integrals = random_integrals({.orbitals = 7, .character = Character::unstructured});
  const Basis list = random_determinants(full, 0.03, 2);
  const Result result = solve(integrals, list);
  const Vector expected = importances(hamiltonian(integrals, full), full, result.states, 0);
  Vector descending = expected;
  std::ranges::sort(descending, std::greater{});
  for (const Index room : {1, 40, 300}) {
    const Index size = list.size() + room;
    const std::vector<Index> taken =
        positions_in(full, HeatBath(integrals, {1e-9}, world(), options).enlarge(result.states, size));
    ASSERT_EQ(std::ssize(taken), size);
    for (const Index i : taken) EXPECT_GE(expected[i], descending[size - 1] - 1e-12);
    EXPECT_TRUE(std::ranges::includes(taken, positions_above(expected, descending[size - 1] + 1e-12)));
  }
}

}  // namespace
}  // namespace sbd::test
