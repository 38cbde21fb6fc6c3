// The lowest energy and its amplitudes, for every shape of product basis.
#include <cmath>
#include <limits>
#include <numeric>

#include "solver/harness.h"

namespace sbd::test {
namespace {

TEST_P(EveryPath, SolvesRandomProblems) {
  int seed = 0;
  for (const Character character : {Character::molecular, Character::correlated, Character::unstructured}) {
    for (const Orbitals kind : {Orbitals::restricted, Orbitals::unrestricted}) {
      SCOPED_TRACE(++seed);
      const Integrals integrals = random_integrals({8, seed, character, kind});
      expect_lowest(integrals, Basis(connected_strings(8, 3, 12 + seed, seed)));
      expect_lowest(integrals, {connected_strings(8, 4, 19, seed), connected_strings(8, 4, 7, seed + 100)});
      expect_lowest(integrals, {scattered_strings(8, 2, 9, seed), scattered_strings(8, 5, 17, seed)});
    }
  }
}

TEST_P(EveryPath, SolvesThousandsOfDeterminants) {
  // Each rank builds the reference, which takes a second for 10,000 determinants.
  static const KnownProblem closed(random_integrals({.orbitals = 13}),
                                   Basis(connected_strings(13, 3, world()->size() == 1 ? 101 : 41, 1)));
  for (const KnownProblem* problem : {&closed, &hard_problem()}) {
    problem->expect_solved_by(solve(problem->integrals, problem->basis), options.tolerance);
  }
}

// The lowest string has many links and most others few; one list is far longer than a tile and the other far shorter.
TEST_P(EveryPath, SolvesVeryUnequalLists) {
  static const Integrals integrals = random_integrals({.orbitals = 20});
  const StringList many = connected_strings(20, 3, 300, 1);
  const StringList few = connected_strings(20, 2, 2, 2);
  expect_lowest(integrals, {many, few});
  expect_lowest(integrals, {few, many});
}

TEST_P(EveryPath, AmplitudesHaveTheSignsOfTheReference) {
  const Integrals integrals = random_integrals({.orbitals = 7, .character = Character::unstructured});
  for (const int beta_electrons : {2, 3}) {
    const Basis basis(connected_strings(7, 3, 14, 1), connected_strings(7, beta_electrons, 14, 1));
    const Result result = solve(integrals, basis);
    const Wavefunction& state = *result.states[0].amplitudes;
    EXPECT_TRUE(state.basis().alpha() == basis.alpha() && state.basis().beta() == basis.beta());
    EXPECT_NEAR(std::abs(dot(state.read_all(), hamiltonian(integrals, basis).spectrum().vectors[0])), 1, 1e-10);
  }
}

TEST_P(EveryBackend, ReadsAnySlabOfAmplitudes) {
  const Result result = solve(random_integrals({.orbitals = 6, .irreps = 2}), full_basis(6, 3, 3));
  const Vector all = result.states[0].amplitudes->read_all();
  for (const auto& [first, count] : {std::pair{0, 1}, {7, 5}, {19, 2}, {33, 250}, {399, 1}, {40, 0}}) {
    Vector slab(count, std::numeric_limits<double>::quiet_NaN());
    result.states[0].amplitudes->read(first, slab);
    EXPECT_EQ(slab, Vector(all.begin() + first, all.begin() + first + count));
  }
}

TEST_P(EveryPath, OrderAndDuplicatesOfStringsMakeNoDifference) {
  const Integrals integrals = random_integrals({.orbitals = 4, .character = Character::unstructured});
  const Result messy = solve(integrals, Basis(StringList(4, {0b1100, 0b0011, 0b1100, 0b1001, 0b0101, 0b0011})));
  const Matrix clean = hamiltonian(integrals, Basis(StringList(4, {0b0011, 0b0101, 0b1001, 0b1100})));
  expect_solved(clean, messy, Vector{clean.lowest_eigenvalue()}, options.tolerance);
}

TEST_P(EveryPath, SolvesEmptyAndFullShells) {
  const Integrals integrals = random_integrals({.orbitals = 6, .character = Character::unstructured});
  for (const auto& [alpha, beta] : {std::pair{3, 0}, {0, 3}, {1, 0}, {0, 0}, {1, 1}, {6, 2}, {5, 6}, {6, 6}}) {
    SCOPED_TRACE(testing::Message() << alpha << " alpha and " << beta << " beta electrons");
    expect_lowest(integrals, full_basis(6, alpha, beta));
  }
}

TEST_P(EveryPath, SolvesOneDeterminant) {
  expect_lowest(random_integrals({.orbitals = 1}), full_basis(1, 1, 1));
  expect_lowest(random_integrals({.orbitals = 5}), {StringList(5, {0b10110}), StringList(5, {0b01001})});
}

TEST_P(EveryPath, SolvesADiagonalHamiltonian) {
  Integrals integrals(6);
  expect_lowest(integrals, full_basis(6, 2, 2));  // H = 0.
  for (int p = 0; p < 6; ++p) {
    integrals.set_one_electron(p, p, std::cos(2.0 * p));
    integrals.set_two_electron(p, p, p, p, 0.4);
  }
  for (const bool symmetry : {true, false}) {
    options.symmetry = symmetry;
    expect_lowest(integrals, full_basis(6, 2, 2));
  }
}

// All diagonal elements are equal, so the preconditioner divides by zero unless it is guarded.
TEST_P(EveryPath, SolvesAHamiltonianWithoutADiagonal) { expect_lowest(hubbard_ring(6, 0), full_basis(6, 3, 1)); }

TEST_P(EveryPath, ToleranceZeroEndsWithTheExactEnergy) {
  options.tolerance = 0;
  const Integrals integrals = random_integrals({.orbitals = 6});
  for (const int strings : {1, 2, 12}) {
    const Basis basis(connected_strings(6, 2, strings, 1));
    const Matrix matrix = hamiltonian(integrals, basis);
    const Result result = solve(integrals, basis);
    expect_honest(matrix, result);
    EXPECT_NEAR(result.energy(), matrix.spectrum().values[0], 1e-12);
    EXPECT_LT(result.states[0].residual, 1e-11);
  }
}

TEST_P(EveryBackend, ALargeConstantCostsNoAccuracy) {
  Integrals integrals = hard_problem().integrals;
  integrals.set_constant(integrals.constant() - 1e8);
  options.tolerance = 1e-9;
  const Result result = solve(integrals, hard_problem().basis);
  EXPECT_TRUE(result.converged());
  EXPECT_NEAR(result.energy() + 1e8, hard_problem().energy, 1e-7);
  EXPECT_LT(hard_problem().matrix.residual(result.states[0].amplitudes->read_all(), hard_problem().energy), 2e-9);
}

TEST_P(EveryPath, MixedPrecisionIsAsAccurateAsDouble) {
  static const KnownProblem symmetric(
      random_integrals({.orbitals = 9, .character = Character::correlated, .irreps = 2}),
      Basis(connected_strings(9, 3, 50, 1)));
  options.tolerance = 1e-9;
  for (const KnownProblem* problem : {&symmetric, &hard_problem()}) {
    for (const Precision precision : {Precision::fp64, Precision::always_mixed}) {
      options.precision = precision;
      const Result result = solve(problem->integrals, problem->basis);
      problem->expect_solved_by(result, options.tolerance);
      if (result.plan.engine == "factored") {
        EXPECT_EQ(result.plan.mixed_precision, precision == Precision::always_mixed);
      }
    }
  }
}

TEST_P(EveryBackend, MixedPrecisionReportsTrueResidualsHoweverItEnds) {
  const Integrals integrals = random_integrals({.orbitals = 8, .character = Character::correlated, .irreps = 2});
  const Basis basis(connected_strings(8, 3, 22, 1));
  options.precision = Precision::always_mixed;
  options.roots = 3;
  expect_lowest(integrals, basis);

  options.roots = 1;
  for (const Index budget : {1, 3, 12, 30}) {
    SCOPED_TRACE(budget);
    options.max_products = budget;
    expect_honest(hard_problem().matrix, solve(hard_problem().integrals, hard_problem().basis));
  }
}

TEST_P(EveryPath, OrbitalsMayStraddleWordBoundaries) {
  const Integrals integrals = random_integrals({.orbitals = 7, .character = Character::unstructured});
  const Basis basis(connected_strings(7, 3, 12, 1), connected_strings(7, 4, 9, 2));
  const double energy = hamiltonian(integrals, basis).lowest_eigenvalue();
  // The integrals of 128 orbitals take half a gigabyte on each rank.
  const bool alone = world()->size() == 1 && !options.dense_shortcut;
  for (const int orbitals : alone ? std::vector{31, 32, 33, 53, 63, 64, 65, 128, 129} : std::vector{33, 65}) {
    SCOPED_TRACE(orbitals);
    const std::array places = {orbitals - 1, 0, orbitals / 2, orbitals - 2, orbitals / 2 - 1, 5, orbitals - 3};
    const Basis wide(relabel(basis.alpha(), places, orbitals), relabel(basis.beta(), places, orbitals));
    const Integrals wide_integrals = relabel(integrals, places, orbitals);
    const Result result = solve(wide_integrals, wide);
    expect_solved(hamiltonian(wide_integrals, wide), result, {&energy, 1}, options.tolerance);
    expect_observables(wide_integrals, wide, result.states[0]);
  }
}

TEST_P(EveryPath, SignsCountElectronsInEveryWord) {
  static const Integrals integrals = random_integrals({.orbitals = 66, .character = Character::unstructured});
  expect_lowest(integrals, {connected_strings(66, 60, 10, 1), connected_strings(66, 33, 4, 2)});
}

TEST_P(EveryBackend, RefusesUnusableArguments) {
  const Integrals integrals = random_integrals({.orbitals = 4});
  const Basis basis = full_basis(4, 2, 1);
  const auto refused = [&](auto member, auto value) {
    Options bad = options;
    bad.*member = value;
    EXPECT_THROW(sbd::solve(integrals, basis, bad, world()), InputError) << value;
  };
  refused(&Options::tolerance, -1.0);
  refused(&Options::tolerance, std::numeric_limits<double>::quiet_NaN());
  refused(&Options::roots, 0);
  refused(&Options::roots, 25);
  refused(&Options::spin_square, -1.0);
  refused(&Options::max_products, -1);
  refused(&Options::max_memory, -1);
  refused(&Options::search_space, -1);
  EXPECT_THROW(static_cast<void>(solve(integrals, full_basis(5, 2, 1))), InputError);
}

TEST_P(EveryPath, NamesItsBackEndAndEngine) {
  const Plan plan = solve(random_integrals({.orbitals = 5}), full_basis(5, 2, 2)).plan;
  EXPECT_EQ(plan.backend, options.backend == Backend::gpu ? "gpu" : "cpu");
  EXPECT_FALSE(plan.device.empty());
  if (options.engine != Engine::automatic) {
    EXPECT_EQ(plan.engine, options.engine == Engine::direct ? "direct" : "factored");
  }
}

TEST(WithoutGpu, AskingForOneIsAnError) {
  if (gpu_available()) GTEST_SKIP() << "a GPU is available";
  Options options;
  EXPECT_EQ(solve(hubbard_ring(3, 1), full_basis(3, 1, 1), options, world()).plan.backend, "cpu");
  options.backend = Backend::gpu;
  EXPECT_THROW(solve(hubbard_ring(3, 1), full_basis(3, 1, 1), options, world()), BackendError);
}

}  // namespace
}  // namespace sbd::test
