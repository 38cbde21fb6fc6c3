// Lists that grow by heat-bath expansion, against the reference's states in the full space.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "sbd/basis/subset.h"
#include "sbd/grow.h"
#include "solver/harness.h"

namespace sbd::test {
namespace {

Basis lowest_determinant(const Basis& basis) { return subset(basis, std::array{Index{0}}); }

TEST_P(EveryPath, RanksGrowOneDeterminantToFullCi) {
  options.density_matrices = true;
  options.roots = 2;
  const Basis full = full_basis(6, 3, 2);
  const Integrals integrals = random_integrals({.orbitals = 6, .character = Character::correlated});
  Vector energies;
  const auto record = [&](int /*round*/, const Result& round) { energies.push_back(round.energy()); };
  const Grown result =
      grow(integrals, lowest_determinant(full), {.rule = {1e-12}, .on_round = record}, options, world());
  ASSERT_EQ(result.states.at(0).amplitudes->basis().size(), full.size());
  const Matrix matrix = hamiltonian(integrals, full);
  const Vector exact = matrix.spectrum().values;
  expect_solved(matrix, result, std::span(exact).first(2), options.tolerance);
  ASSERT_TRUE(result.states[0].density_matrices.has_value());
  expect_observables(integrals, full, result.states[0]);
  ASSERT_GE(energies.size(), 2);
  EXPECT_TRUE(std::ranges::is_sorted(energies, std::greater{}));
  EXPECT_NEAR(energies.back(), exact[0], 1e-6);  // A round solves no further than its cutoff needs.
}

TEST_P(EveryBackend, GrowsWideDeterminantsLikeNarrowOnes) {
  const std::array places = {64, 0, 32, 63, 31};
  const Integrals integrals = random_integrals({.orbitals = 5});
  const StringList strings = StringList::all(5, 2);
  const Grown result = grow(relabel(integrals, places, 65), lowest_determinant(Basis(relabel(strings, places, 65))),
                            {.rule = {1e-12}}, options, world());
  EXPECT_NEAR(result.energy(), hamiltonian(integrals, Basis(strings)).lowest_eigenvalue(), 1e-10);
}

TEST_P(EveryBackend, GrowthStopsAtItsLimits) {
  const Integrals integrals = random_integrals({.orbitals = 8, .character = Character::correlated});
  const Basis start = lowest_determinant(full_basis(8, 3, 3));
  const Grown capped = grow(integrals, start, {.rule = {1e-9}, .max_determinants = 500}, options, world());
  const Basis& list = capped.states.at(0).amplitudes->basis();
  EXPECT_EQ(list.size(), 500);
  KnownProblem(integrals, list).expect_solved_by(capped, options.tolerance);

  EXPECT_THROW(grow(integrals, list, {.max_determinants = 499}, options, world()), InputError);
  EXPECT_THROW(grow(integrals, start, {.rule = {-1}}, options, world()), InputError);
  options.callbacks.should_stop = [] { return true; };
  EXPECT_EQ(grow(integrals, start, {.rule = {1e-9}}, options, world()).stop, Stop::requested);
}

TEST_P(EveryBackend, RanksGrowTheLowestStatesOfAnyIrrepAndSpin) {
  int elsewhere = 0;
  for (int seed = 1; seed <= 4; ++seed) {
    const Orbitals kind = seed == 4 ? Orbitals::unrestricted : Orbitals::restricted;
    const Integrals integrals = random_integrals({6, seed, Character::correlated, kind, 4});
    const Basis full = full_basis(6, 2 + seed % 2, 3);
    const Spectrum exact = hamiltonian(integrals, full).spectrum();
    elsewhere += std::abs(exact.vectors[0][0]) < 1e-10 ? 1 : 0;
    options.symmetry = seed != 2;
    for (const int roots : {1, 3}) {
      options.roots = roots;
      const Grown result = grow(integrals, lowest_determinant(full), {.rule = {1e-10}}, options, world());
      for (int root = 0; root < roots; ++root) {
        EXPECT_NEAR(result.states.at(root).energy, exact.values[root], 1e-9) << "seed " << seed << ", root " << root;
      }
    }
  }
  EXPECT_GT(elsewhere, 0) << "the first determinant would have led to every lowest state";
}

TEST_P(EveryBackend, GrowthKeepsToTheSectorOfItsStartIfAsked) {
  const Integrals integrals = random_integrals({.orbitals = 6, .character = Character::correlated, .irreps = 4});
  const Basis full = full_basis(6, 3, 2);
  const auto irrep = [&](Index i) {
    return irrep_of(full.alpha(), full[i].alpha, 4) ^ irrep_of(full.beta(), full[i].beta, 4);
  };
  options.sector = SectorChoice::start;
  for (int wanted = 0; wanted < 4; ++wanted) {
    std::vector<Index> positions;
    for (Index i = 0; i < full.size(); ++i) {
      if (irrep(i) == wanted) positions.push_back(i);
    }
    const Basis start = subset(full, std::span(positions).last(1));
    EXPECT_NEAR(grow(integrals, start, {.rule = {1e-10}}, options, world()).energy(),
                hamiltonian(integrals, subset(full, positions)).lowest_eigenvalue(), 1e-9);
  }
}

// All determinants without a double occupation have the same diagonal element, whatever their spin.
TEST_P(EveryBackend, GrowsTheSingletOfALatticeInItsSites) {
  if (world()->size() > 1) GTEST_SKIP() << "other tests grow across ranks";
  const Integrals integrals = hubbard_ring(8, 20);
  const Basis full = full_basis(8, 4, 4);
  const Grown result = grow(integrals, lowest_determinant(full), {.rule = {1e-7}}, options, world());
  EXPECT_NEAR(result.energy(), hamiltonian(integrals, full).lowest_eigenvalue(), 1e-8);
}

TEST_P(EveryBackend, AFullListIsAsGoodAsTheLargestAmplitudes) {
  const Integrals integrals = random_integrals({.orbitals = 8, .character = Character::correlated});
  const Basis full = full_basis(8, 3, 3);
  const Result exact = solve(integrals, full);
  const Vector amplitudes = exact.states[0].amplitudes->read_all();
  std::vector<Index> order(full.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, std::greater{}, [&](Index i) { return std::abs(amplitudes[i]); });
  for (const Index size : {100, 600}) {
    const double largest = hamiltonian(integrals, subset(full, std::span(order).first(size))).lowest_eigenvalue();
    const Grown result = grow(integrals, lowest_determinant(full), {.max_determinants = size}, options, world());
    EXPECT_EQ(result.states[0].amplitudes->basis().size(), size);
    EXPECT_LT(result.energy() - exact.energy(), 1.1 * (largest - exact.energy())) << size;
  }
}

TEST_P(EveryBackend, RanksEndAListThatOutgrowsTheMemoryWithItsLastStates) {
  const Integrals integrals = random_integrals({.orbitals = 12});
  const Basis start = lowest_determinant(full_basis(12, 4, 4));
  options.max_memory = 1'500'000;
  const Grown result = grow(integrals, start, {.rule = {1e-9}}, options, world());
  EXPECT_EQ(result.stop, Stop::memory_limit);
  EXPECT_LE(result.plan.total_bytes(), options.max_memory);
  EXPECT_LE(result.states.at(0).residual, options.tolerance);
  const Basis& list = result.states[0].amplitudes->basis();
  EXPECT_GT(list.size(), 100);
  expect_honest(hamiltonian(integrals, list), result);
}

}  // namespace
}  // namespace sbd::test
