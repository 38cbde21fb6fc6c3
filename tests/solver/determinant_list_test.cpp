// Bases that are lists of whole determinants.
#include "solver/harness.h"

namespace sbd::test {
namespace {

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
  const Problem& problem = hard_problem();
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
