// Heat-bath expansion against the reference's Hamiltonian over the full space, and lists that grow by it.
#include <cmath>
#include <set>

#include "sbd/basis/subset.h"
#include "sbd/grow.h"
#include "solver/harness.h"

namespace sbd::test {
namespace {

/// The positions in `full` of the determinants of `list`.
std::vector<Index> positions_in(const Basis& full, const Basis& list) {
  std::vector<Index> positions;
  for (Index i = 0; i < list.size(); ++i) {
    positions.push_back(full.alpha().find(list.alpha()[list[i].alpha]).value() * full.beta().size() +
                        full.beta().find(list.beta()[list[i].beta]).value());
  }
  return positions;
}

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

Basis lowest_determinant(const Basis& basis) { return subset(basis, std::array{Index{0}}); }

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
        const Basis expanded = HeatBath(integrals, {cutoff, truncation}, world()).expand(result.states[0]).value();
        EXPECT_EQ(positions_in(full, expanded), positions_above(expected, cutoff)) << cutoff << ", " << truncation;
        sizes.insert(expanded.size());
      }
    }
    EXPECT_GE(sizes.size(), 6);
    EXPECT_FALSE(HeatBath(integrals, {.truncation = 1.5}, world()).expand(result.states[0]).has_value());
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
        positions_in(full, HeatBath(integrals, {1e-9}, world()).enlarge(result.states, size));
    ASSERT_EQ(std::ssize(taken), size);
    for (const Index i : taken) EXPECT_GE(expected[i], descending[size - 1] - 1e-12);
    EXPECT_TRUE(std::ranges::includes(taken, positions_above(expected, descending[size - 1] + 1e-12)));
  }
}

TEST_P(EveryPath, RanksGrowOneDeterminantToFullCi) {
  options.density_matrices = true;
  options.roots = 2;
  const Basis full = full_basis(6, 3, 2);
  const Integrals integrals = random_integrals({.orbitals = 6, .character = Character::correlated});
  Vector energies;
  const auto record = [&](int /*round*/, const Result& round) { energies.push_back(round.energy()); };
  const Result result =
      grow(integrals, lowest_determinant(full), {.rule = {1e-12}, .on_round = record}, options, world());
  ASSERT_EQ(result.states.at(0).amplitudes->basis().size(), full.size());
  const Matrix matrix = hamiltonian(integrals, full);
  const Vector exact = matrix.spectrum().values;
  expect_solved(matrix, result, std::span(exact).first(2), options.tolerance);
  ASSERT_TRUE(result.states[0].density_matrices.has_value());
  expect_observables(integrals, full, result.states[0]);
  EXPECT_GE(energies.size(), 3);
  EXPECT_TRUE(std::ranges::is_sorted(energies, std::greater{}));
}

TEST_P(EveryBackend, GrowsWideDeterminantsLikeNarrowOnes) {
  const std::array places = {64, 0, 32, 63, 31};
  const Integrals integrals = random_integrals({.orbitals = 5});
  const StringList strings = StringList::all(5, 2);
  const Result result = grow(relabel(integrals, places, 65), lowest_determinant(Basis(relabel(strings, places, 65))),
                             {.rule = {1e-12}}, options, world());
  EXPECT_NEAR(result.energy(), hamiltonian(integrals, Basis(strings)).lowest_eigenvalue(), 1e-10);
}

TEST_P(EveryBackend, GrowthStopsAtItsLimits) {
  const Integrals integrals = random_integrals({.orbitals = 8, .character = Character::correlated});
  const Basis start = lowest_determinant(full_basis(8, 3, 3));
  const Result capped = grow(integrals, start, {.rule = {1e-9}, .max_determinants = 500}, options, world());
  const Basis& list = capped.states.at(0).amplitudes->basis();
  EXPECT_EQ(list.size(), 500);
  Problem(integrals, list).expect_solved_by(capped, options.tolerance);

  EXPECT_THROW(grow(integrals, list, {.max_determinants = 499}, options, world()), InputError);
  EXPECT_THROW(grow(integrals, start, {.rule = {-1}}, options, world()), InputError);
  options.callbacks.should_stop = [] { return true; };
  EXPECT_EQ(grow(integrals, start, {.rule = {1e-9}}, options, world()).stop, Stop::requested);
}

}  // namespace
}  // namespace sbd::test
