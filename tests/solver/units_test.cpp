// The same problems in other units than the hartree.
#include <cmath>

#include "sbd/basis/subset.h"
#include "sbd/grow.h"
#include "solver/harness.h"

namespace sbd::test {
namespace {

constexpr std::array unit_factors = {1e-9, 1e-3, 27.2, 627.5};

TEST_P(EveryBackend, TheUnitChangesNeitherTheStateNorMuchOfTheWork) {
  const KnownProblem& problem = hard_problem();
  for (const Precision precision : {Precision::fp64, Precision::always_mixed}) {
    options.precision = precision;
    options.tolerance = Options{}.tolerance;
    const Result in_hartree = solve(problem.integrals, problem.basis);
    EXPECT_EQ(in_hartree.plan.tolerance, 1e-6);
    for (const double factor : unit_factors) {
      SCOPED_TRACE(factor);
      options.tolerance = Options{}.tolerance * std::max(factor, 1.0);
      const Result result = solve(scaled(problem.integrals, factor), problem.basis);
      EXPECT_TRUE(result.converged());
      EXPECT_NEAR(result.energy() / factor, problem.energy, 1e-10);
      EXPECT_LE(problem.matrix.residual(result.states[0].amplitudes->read_all(), problem.energy), 1.1e-6);
      EXPECT_LE(result.products, in_hartree.products * 3 / 2);
    }
  }
}

TEST_P(EveryBackend, ATighterToleranceIsKeptAsItIs) {
  options.tolerance = 1e-15;
  const Result result = solve(scaled(hard_problem().integrals, 1e-6), hard_problem().basis);
  EXPECT_EQ(result.plan.tolerance, 1e-15);
  EXPECT_TRUE(result.converged());
}

TEST_P(EveryBackend, TheUnitHidesNoSector) {
  const Basis basis(scattered_strings(8, 3, 33, 1));
  for (int seed = 1; seed <= 3; ++seed) {
    const Integrals integrals = random_integrals({8, seed, Character::unstructured, Orbitals::restricted, 8});
    const double energy = hamiltonian(integrals, basis).lowest_eigenvalue();
    for (const double factor : unit_factors) {
      EXPECT_NEAR(solve(scaled(integrals, factor), basis).energy() / factor, energy, 1e-10) << seed << ", " << factor;
    }
  }
}

TEST_P(EveryBackend, TheUnitChangesNoSpinTarget) {
  const Integrals integrals = random_integrals({.orbitals = 5, .irreps = 2});
  const Basis basis = full_basis(5, 2, 2);
  options.roots = 2;
  for (const double target : {0.0, 6.0}) {
    options.spin_square = target;
    const Result in_hartree = solve(integrals, basis);
    for (const double factor : unit_factors) {
      const Result result = solve(scaled(integrals, factor), basis);
      EXPECT_TRUE(result.converged() && result.spin_target_met) << factor;
      EXPECT_NEAR(result.states.at(1).energy / factor, in_hartree.states.at(1).energy, 1e-9) << factor;
    }
  }
}

TEST_P(EveryBackend, TheDefaultCutoffShrinksWithTheUnit) {
  const Integrals integrals = random_integrals({.orbitals = 7});
  const Basis full = full_basis(7, 3, 3);
  const Grown result = grow(scaled(integrals, 1e-6), subset(full, std::array{Index{0}}), {}, options, world());
  EXPECT_NEAR(result.energy() / 1e-6, hamiltonian(integrals, full).lowest_eigenvalue(), 1e-5);
}

}  // namespace
}  // namespace sbd::test
