// Bases that are lists of whole determinants.
#include <random>
#include <set>

#include "sbd/basis/subset.h"
#include "solver/harness.h"

namespace sbd::test {
namespace {

/// Like a list from selected CI: all pairs of the first `dense` strings, the whole first row and column, and a
/// `fraction` of the rest.
Basis core_and_fringe(const Basis& product, int dense, double fraction) {
  std::mt19937 random(1);
  std::vector<Index> positions;
  for (Index i = 0; i < product.size(); ++i) {
    const auto [alpha, beta] = product[i];
    const bool drawn = static_cast<double>(random()) < fraction * std::mt19937::max();
    if (drawn || std::max(alpha, beta) < dense || std::min(alpha, beta) == 0) positions.push_back(i);
  }
  return subset(product, positions);
}

TEST_P(EveryBackend, RanksSolveAListWithACoreAndAFringe) {
  options.density_matrices = true;
  options.engine = Engine::factored;
  const int ranks = world()->size();
  const Basis basis = core_and_fringe(full_basis(11, 4, 3), 24, 0.004);
  for (const auto& [kind, irreps] : {std::pair(Orbitals::restricted, 2), std::pair(Orbitals::unrestricted, 1)}) {
    const KnownProblem problem(random_integrals({11, 1, Character::correlated, kind, irreps}), basis);
    for (const Grid& grid : {Grid{}, Grid{.beta = ranks}, Grid{.tasks = ranks}}) {
      options.grid = grid;
      const Result result = solve(problem.integrals, basis);
      EXPECT_EQ(result.plan.engine, "factored core, stored fringe");
      problem.expect_solved_by(result, options.tolerance);
      if (grid.beta == 0) expect_observables(problem.integrals, basis, result.states.at(0));
    }
  }
}

TEST_P(EveryBackend, AListGivesUpItsCoreAndItsStoredElementsForMemory) {
  options.engine = Engine::factored;
  const KnownProblem problem(random_integrals({.orbitals = 10}), core_and_fringe(full_basis(10, 4, 3), 16, 0.01));
  std::set<std::string> engines;
  try {
    while (true) {
      const Result result = solve(problem.integrals, problem.basis);
      problem.expect_solved_by(result, options.tolerance);
      engines.insert(result.plan.engine);
      options.max_memory = result.plan.total_bytes() * 4 / 5;
    }
  } catch (const MemoryError&) {
    EXPECT_TRUE(engines.contains("factored core, stored fringe"));
    EXPECT_TRUE(engines.contains("partly stored") || engines.contains("direct"));
  }
}

TEST_P(EveryBackend, TheMemoryOfAListDoesNotFollowTheProductOfItsStrings) {
  const StringList alpha = scattered_strings(24, 6, 5000, 1);
  const StringList beta = scattered_strings(24, 5, 5000, 2);
  const Basis basis = Basis::from_determinants(24, alpha.words(), beta.words());
  const Result result = solve(random_integrals({.orbitals = 24}), basis);
  EXPECT_TRUE(result.converged());
  EXPECT_LT(result.counters.peak_bytes, 1000 * basis.size());
  EXPECT_LT(result.plan.total_bytes(), 1000 * basis.size());
}

TEST_P(EveryPath, SolvesRandomDeterminantLists) {
  options.density_matrices = true;
  options.roots = 2;
  int seed = 0;
  for (const Orbitals kind : {Orbitals::restricted, Orbitals::unrestricted}) {
    for (const int irreps : {1, 4}) {
      SCOPED_TRACE(++seed);
      const Integrals integrals = random_integrals({7, seed, Character::correlated, kind, irreps});
      for (const Basis& basis : {random_determinants(full_basis(7, 3, 3), 0.03, seed),
                                 random_determinants(full_basis(7, 3, 2), 0.3, seed)}) {
        for (const State& state : expect_lowest(integrals, basis).states) expect_observables(integrals, basis, state);
      }
    }
  }
}

TEST_P(EveryPath, AProductGivenAsAListHasTheSameState) {
  const KnownProblem& problem = hard_problem();
  problem.expect_solved_by(solve(problem.integrals, random_determinants(problem.basis, 1, 1)), options.tolerance);
}

TEST_P(EveryPath, SolvesAListOfOneDeterminant) {
  expect_lowest(random_integrals({.orbitals = 3}), random_determinants(full_basis(3, 3, 0), 1, 1));
}

TEST_P(EveryPath, SolvesAListOfWideDeterminants) {
  const std::array places = {64, 0, 32, 63, 31, 5};
  const StringList strings = relabel(StringList::all(6, 3), places, 65);
  expect_lowest(relabel(random_integrals({.orbitals = 6, .character = Character::unstructured}), places, 65),
                random_determinants(Basis(strings), 0.3, 1));
}

TEST_P(EveryBackend, AStateOfEitherBasisStartsTheOther) {
  const Integrals integrals = random_integrals({.orbitals = 6, .irreps = 2});
  const Basis product = full_basis(6, 2, 2);
  const Basis list = random_determinants(product, 0.5, 1);
  options.start = {solve(integrals, product).states[0].amplitudes};
  options.start = {expect_lowest(integrals, list).states[0].amplitudes};
  expect_lowest(integrals, product);
}

TEST_P(EveryBackend, TargetsASpinInADeterminantList) {
  const Integrals integrals = random_integrals({.orbitals = 5});
  options.spin_square = 6;
  const Result result = solve(integrals, random_determinants(full_basis(5, 2, 2), 1, 1));
  EXPECT_TRUE(result.spin_target_met);
  EXPECT_NEAR(result.energy(), hamiltonian(integrals, full_basis(5, 4, 0)).lowest_eigenvalue(), 1e-9);
}

}  // namespace
}  // namespace sbd::test
