// Occupations, string weights, S^2 and density matrices, recomputed from the returned amplitudes.
#include "solver/harness.h"

namespace sbd::test {
namespace {

TEST_P(EveryPath, ObservablesMatchTheReference) {
  options.density_matrices = true;
  options.roots = 3;  // Among them are states of both spin-flip parities and of several sectors.
  const StringList strings = connected_strings(7, 3, 18, 1);
  for (const Recipe& recipe :
       {Recipe{7, 1, Character::unstructured}, Recipe{7, 2, Character::molecular, Orbitals::restricted, 4},
        Recipe{7, 3, Character::correlated, Orbitals::unrestricted, 2}}) {
    const Integrals integrals = random_integrals(recipe);
    for (const Basis& basis : {Basis(strings), Basis(strings, connected_strings(7, 3, 10, 2)),
                               Basis(connected_strings(7, 2, 7, 3), strings), full_basis(7, 2, 0)}) {
      SCOPED_TRACE(testing::Message() << "seed " << recipe.seed << ", " << basis.size() << " determinants");
      for (const State& state : solve(integrals, basis).states) {
        EXPECT_TRUE(state.density_matrices.has_value());
        expect_observables(integrals, basis, state);
      }
    }
  }
}

TEST_P(EveryBackend, ObservablesOfThousandsOfDeterminantsMatchTheReference) {
  options.density_matrices = true;
  const KnownProblem& problem = hard_problem();
  expect_observables(problem.integrals, problem.basis, solve(problem.integrals, problem.basis).states.at(0));
}

TEST_P(EveryBackend, ObservablesOfOneDeterminantMatchTheReference) {
  options.density_matrices = true;
  const Integrals integrals = random_integrals({.orbitals = 4});
  for (const Basis& basis : {Basis(StringList(4, {0b1011}), StringList(4, {0b0110})), full_basis(4, 0, 0)}) {
    expect_observables(integrals, basis, solve(integrals, basis).states.at(0));
  }
}

TEST_P(EveryBackend, DensityMatricesAreMadeOnlyOnRequest) {
  EXPECT_FALSE(solve(hubbard_ring(4, 2), full_basis(4, 1, 1)).states.at(0).density_matrices.has_value());
}

}  // namespace
}  // namespace sbd::test
