// However soon a restart is stopped, it returns and saves states as good as those that it was given.
#include <cmath>

#include "sbd/basis/subset.h"
#include "sbd/grow.h"
#include "solver/harness.h"

namespace sbd::test {
namespace {

void start_from(const Result& result, Options& options) {
  options.start.clear();
  for (const State& state : result.states) options.start.push_back(state.amplitudes);
}

void expect_as_good(std::span<const State> states, const Result& given, double slack = 1e-9) {
  ASSERT_EQ(states.size(), given.states.size());
  for (std::size_t root = 0; root < states.size(); ++root) {
    EXPECT_NEAR(states[root].energy, given.states[root].energy, slack) << "root " << root;
  }
}

TEST_P(EveryBackend, ACheckpointRestartsTheSolve) {
  const KnownProblem& problem = hard_problem();
  Result saved;
  options.checkpoint_seconds = 0;
  options.max_products = 10;
  options.callbacks.on_checkpoint = [&](const std::vector<State>& states) {
    saved.states = states;
    for (State& state : saved.states) state.amplitudes = make_wavefunction(problem.basis, state.amplitudes->read_all());
  };
  EXPECT_FALSE(solve(problem.integrals, problem.basis).converged());
  ASSERT_EQ(saved.states.size(), 1);
  expect_honest(problem.matrix, saved);

  options.start = {saved.states[0].amplitudes};
  options.max_products = 0;
  options.callbacks = {};
  problem.expect_solved_by(solve(problem.integrals, problem.basis), options.tolerance);
}

TEST_P(EveryBackend, AStoppedRestartKeepsItsStates) {
  const Basis basis(scattered_strings(8, 3, 33, 2));
  options.roots = 3;
  for (int seed = 1; seed <= 3; ++seed) {
    SCOPED_TRACE(seed);
    const Integrals integrals =
        random_integrals({.orbitals = 8, .seed = seed, .character = Character::correlated, .irreps = 4});
    options.start.clear();
    options.max_products = 0;
    const Result first = solve(integrals, basis);
    for (const State& state : first.states) options.start.push_back(state.amplitudes);
    options.max_products = 1;
    const Result stopped = solve(integrals, basis);
    ASSERT_EQ(stopped.states.size(), 3);
    for (int root = 0; root < 3; ++root) EXPECT_NEAR(stopped.states[root].energy, first.states[root].energy, 1e-10);
  }
}

TEST_P(EveryBackend, AStoppedRestartKeepsAsManyRootsAsThereMayBe) {
  if (world()->size() > 2) GTEST_SKIP() << "two ranks cover it";
  const Integrals integrals = random_integrals({.orbitals = 6, .character = Character::correlated});
  const Basis basis = full_basis(6, 3, 2);
  const Spectrum spectrum = hamiltonian(integrals, basis).spectrum();
  options.roots = max_roots;
  options.max_seconds = 0;
  for (int root = 0; root < max_roots; ++root)
    options.start.push_back(make_wavefunction(basis, spectrum.vectors[root]));
  const Result result = solve(integrals, basis);
  ASSERT_EQ(result.states.size(), max_roots);
  for (int root = 0; root < max_roots; ++root) EXPECT_NEAR(result.states[root].energy, spectrum.values[root], 1e-9);
}

TEST_P(EveryBackend, AStoppedRestartKeepsStatesThatSpanSectors) {
  const Integrals integrals = random_integrals({.orbitals = 7, .character = Character::correlated, .irreps = 4});
  const Basis basis = full_basis(7, 2, 2);
  const Spectrum spectrum = hamiltonian(integrals, basis).spectrum();
  for (const double sign : {1.0, -1.0}) {
    Vector mixture = spectrum.vectors[0];
    for (Index i = 0; i < basis.size(); ++i) mixture[i] += sign * spectrum.vectors[1][i];
    options.start.push_back(make_wavefunction(basis, mixture));
  }
  options.roots = 2;
  options.max_products = 1;
  const Result result = solve(integrals, basis);
  for (int root = 0; root < 2; ++root) EXPECT_NEAR(result.states.at(root).energy, spectrum.values[root], 1e-9);
}

TEST_P(EveryBackend, ARestartKeepsItsSpin) {
  const Integrals integrals = random_integrals({.orbitals = 7, .irreps = 2});
  options.roots = 2;
  options.spin_square = 6;  // So high that the first penalties leave other spins below it.
  for (const Basis& basis : {full_basis(7, 2, 2), Basis(connected_strings(7, 2, 18, 1))}) {
    options.start.clear();
    options.max_products = 0;
    options.callbacks = {};
    const Result first = solve(integrals, basis);
    start_from(first, options);
    for (const Index budget : {1, 30}) {
      options.max_products = budget;
      const Result stopped = solve(integrals, basis);
      EXPECT_EQ(stopped.stop, Stop::product_limit);
      expect_as_good(stopped.states, first);
    }

    int checkpoints = 0;
    options.checkpoint_seconds = 0;
    options.callbacks.on_checkpoint = [&](const std::vector<State>& states) {
      ++checkpoints;
      expect_as_good(states, first);
    };
    expect_as_good(solve(integrals, basis).states, first);
    EXPECT_GT(checkpoints, 0);
  }
}

TEST_P(EveryBackend, AGrownListSurvivesARestartThatIsStoppedAtAnyTime) {
  const Integrals integrals = random_integrals({.orbitals = 7, .character = Character::correlated, .irreps = 2});
  const Growth growth{.rule = {1e-9}, .max_determinants = 200};
  options.roots = 2;
  const Grown first = grow(integrals, subset(full_basis(7, 3, 3), std::array{Index{0}}), growth, options, world());
  start_from(first, options);
  for (const int patience : {0, 30, 300}) {
    int asked = 0;
    options.callbacks.should_stop = [&] { return asked++ >= patience; };
    const Grown again = grow(integrals, first.states[0].amplitudes->basis(), growth, options, world());
    EXPECT_LE(again.states.at(0).amplitudes->basis().size(), growth.max_determinants);
    for (int root = 0; root < 2; ++root) EXPECT_LE(again.states.at(root).energy, first.states[root].energy + 1e-9);
  }
}

}  // namespace
}  // namespace sbd::test
