// Solves whose memory has no room for FP64 vectors. The reference recomputes every energy and residual.
#include "solver/harness.h"

namespace sbd::test {
namespace {

/// The most memory with which the vectors are lean, to within 2%.
Index memory_for_lean_vectors(const Integrals& integrals, const Basis& basis, Options options) {
  options.max_memory = 0;
  while (true) {
    const Plan planned = plan(integrals, basis, options, world()->size());
    if (planned.lean_vectors) return options.max_memory;
    options.max_memory = planned.total_bytes() * 49 / 50;
  }
}

/// Floats leave the states orthogonal to 1e-7.
void expect_true(const Matrix& matrix, std::span<const State> states) {
  std::vector<Vector> earlier;
  for (const State& state : states) {
    const Vector amplitudes = state.amplitudes->read_all();
    EXPECT_NEAR(dot(amplitudes, amplitudes), 1, 1e-12);
    EXPECT_NEAR(state.energy, matrix.expectation(amplitudes), 1e-10 + 1e-6 * state.residual);
    EXPECT_NEAR(state.residual, matrix.residual(amplitudes, state.energy),
                (states.size() == 1 ? 1e-3 : 2e-2) * state.residual);
    for (const Vector& other : earlier) EXPECT_NEAR(dot(amplitudes, other), 0, 1e-7);
    earlier.push_back(amplitudes);
  }
}

TEST_P(EveryBackend, RanksFindTheSameStatesWithLeanVectors) {
  options.tolerance = 1e-6;
  int seed = 0;
  for (const auto& [beta, irreps, roots] :
       {std::tuple(3, 1, 1), std::tuple(3, 2, 3), std::tuple(2, 1, 2), std::tuple(4, 4, 1)}) {
    SCOPED_TRACE(++seed);
    const Integrals integrals = random_integrals({9, seed, Character::correlated, Orbitals::restricted, irreps});
    const Basis basis = full_basis(9, 3, beta);
    options.roots = roots;
    options.precision = seed % 2 == 0 ? Precision::always_mixed : Precision::mixed;
    options.max_memory = 0;
    const Result roomy = solve(integrals, basis);
    options.max_memory = memory_for_lean_vectors(integrals, basis, options);
    const Result lean = solve(integrals, basis);
    ASSERT_TRUE(lean.plan.lean_vectors && lean.converged());
    EXPECT_LE(lean.counters.peak_bytes, options.max_memory);
    EXPECT_LT(lean.products, 2 * roomy.products);
    expect_true(hamiltonian(integrals, basis), lean.states);
    for (int root = 0; root < roots; ++root) {
      EXPECT_LE(lean.states[root].residual, options.tolerance);
      EXPECT_NEAR(lean.states[root].energy, roomy.states[root].energy, 1e-9);
      EXPECT_NEAR(*lean.states[root].spin_square, *roomy.states[root].spin_square, 1e-5);
    }
  }
}

TEST_P(EveryBackend, RanksStopSaveAndRestartWithLeanVectors) {
  const Integrals integrals = random_integrals({.orbitals = 9, .character = Character::correlated});
  const Basis basis = full_basis(9, 3, 3);
  const Matrix matrix = hamiltonian(integrals, basis);
  options.tolerance = 1e-6;
  const double energy = solve(integrals, basis).energy();

  options.max_products = 9;
  options.max_memory = memory_for_lean_vectors(integrals, basis, options);
  const Result stopped = solve(integrals, basis);
  EXPECT_TRUE(stopped.plan.lean_vectors && stopped.stop == Stop::product_limit && stopped.products <= 9);
  expect_true(matrix, stopped.states);

  options.max_products = 0;
  options.start = {stopped.states[0].amplitudes};
  options.max_memory = memory_for_lean_vectors(integrals, basis, options);
  options.checkpoint_seconds = 0;
  std::vector<double> saved;
  options.callbacks.on_checkpoint = [&](const std::vector<State>& states) {
    saved.push_back(matrix.expectation(states.at(0).amplitudes->read_all()));
    EXPECT_NEAR(saved.back(), states[0].energy, 1e-3);
  };
  const Result restarted = solve(integrals, basis);
  EXPECT_TRUE(restarted.plan.lean_vectors && restarted.converged());
  EXPECT_NEAR(restarted.energy(), energy, 1e-9);
  expect_true(matrix, restarted.states);
  ASSERT_GT(saved.size(), 3);
  EXPECT_LT(saved.front(), stopped.energy());
  EXPECT_NEAR(saved.back(), energy, 1e-8);
}

TEST_P(EveryBackend, LeanVectorsNeverCostTheTolerance) {
  const KnownProblem& problem = hard_problem();
  options.tolerance = 1e-6;
  options.max_memory = memory_for_lean_vectors(problem.integrals, problem.basis, options);
  options.tolerance = 1e-9;
  try {
    problem.expect_solved_by(solve(problem.integrals, problem.basis), options.tolerance);
  } catch (const MemoryError& error) {
    EXPECT_NE(std::string(error.what()).find("needs at least"), std::string::npos);
  }
}

}  // namespace
}  // namespace sbd::test
