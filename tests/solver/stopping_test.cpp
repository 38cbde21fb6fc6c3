// A solve that ends early says why, and returns a state whose energy and residual are true.
#include <algorithm>
#include <stdexcept>
#include <utility>

#include "solver/harness.h"

namespace sbd::test {
namespace {

void expect_stopped(const Result& result, Stop stop, double tolerance) {
  EXPECT_EQ(result.stop, stop);
  expect_honest(hard_problem().matrix, result);
  EXPECT_GT(result.states.at(0).residual, tolerance);
  expect_observables(hard_problem().integrals, hard_problem().basis, result.states.at(0));
}

TEST_P(EveryBackend, KeepsToABudgetOfProducts) {
  for (const Index budget : {1, 2, 7}) {
    SCOPED_TRACE(budget);
    options.max_products = budget;
    const Result result = solve(hard_problem().integrals, hard_problem().basis);
    expect_stopped(result, Stop::product_limit, options.tolerance);
    EXPECT_LE(result.products, budget);
  }
}

TEST_P(EveryBackend, AnUnfinishedSearchIsNotCalledConverged) {
  const Integrals integrals = random_integrals({.orbitals = 7, .character = Character::unstructured, .irreps = 4});
  const Basis basis = full_basis(7, 3, 3);
  const Matrix matrix = hamiltonian(integrals, basis);
  const double energy = matrix.lowest_eigenvalue();
  for (options.max_products = 4; options.max_products <= 256; options.max_products *= 2) {
    SCOPED_TRACE(options.max_products);
    const Result result = solve(integrals, basis);
    expect_honest(matrix, result);
    if (result.converged()) expect_solved(matrix, result, {&energy, 1}, options.tolerance);
  }
}

TEST_P(EveryBackend, StopsAtATimeLimit) {
  options.max_seconds = 1e-9;
  expect_stopped(solve(hard_problem().integrals, hard_problem().basis), Stop::time_limit, options.tolerance);
}

TEST_P(EveryBackend, StopsWhenOneRankAsks) {
  for (const int patience : {0, 3}) {
    int asked = 0;
    options.callbacks.should_stop = [&] { return world()->rank() == world()->size() - 1 && asked++ >= patience; };
    expect_stopped(solve(hard_problem().integrals, hard_problem().basis), Stop::requested, options.tolerance);
  }
}

TEST_P(EveryBackend, SaysWhenTheToleranceIsOutOfReach) {
  options.tolerance = 1e-30;
  const Result result = solve(hard_problem().integrals, hard_problem().basis);
  expect_stopped(result, Stop::stalled, options.tolerance);
  EXPECT_NEAR(result.energy(), hard_problem().energy, 1e-11);
}

TEST_P(EveryBackend, ReportsItsProgress) {
  int plans = 0;
  int phases = 0;
  std::vector<Index> products;
  double energy = 0;
  options.timings = true;
  options.callbacks.on_plan = [&](const Plan& /*plan*/) { ++plans; };
  options.callbacks.on_phase = [&](std::string_view /*phase*/) { ++phases; };
  options.callbacks.on_iteration = [&](const Iteration& iteration) {
    EXPECT_EQ(iteration.index, std::ssize(products));
    products.push_back(iteration.products);
    energy = iteration.energies.front();
  };
  const Result result = solve(hard_problem().integrals, hard_problem().basis);
  EXPECT_EQ(plans, 1);
  EXPECT_GT(phases, 0);
  ASSERT_FALSE(products.empty());
  EXPECT_TRUE(std::ranges::is_sorted(products));
  EXPECT_LE(products.back(), result.products);
  EXPECT_NEAR(energy, result.energy(), 1e-9);
  EXPECT_FALSE(result.timings.empty());
  for (const Timing& timing : result.timings) EXPECT_LE(timing.min_seconds, timing.max_seconds) << timing.name;
}

TEST_P(EveryPath, StepsThatBringNoNewsNameTheRootThatTheyProbe) {
  const Integrals integrals = random_integrals({.orbitals = 8, .character = Character::correlated, .irreps = 4});
  int probes = 0;
  int repeats = 0;
  double last_residual = -1;
  options.callbacks.on_iteration = [&](const Iteration& iteration) {
    if (iteration.probe) {
      ++probes;
      EXPECT_GE(iteration.probe->energy, iteration.energies.back());
    } else if (std::exchange(last_residual, iteration.residual) <= options.tolerance &&
               iteration.residual <= options.tolerance) {
      ++repeats;
    }
  };
  EXPECT_TRUE(solve(integrals, full_basis(8, 3, 3)).converged());
  EXPECT_GE(probes, 6);
  EXPECT_EQ(repeats, 0);
}

TEST_P(EveryBackend, SurvivesAnExceptionFromACallback) {
  const KnownProblem& problem = hard_problem();
  options.callbacks.on_iteration = [](const Iteration& /*iteration*/) { throw std::runtime_error("from the caller"); };
  EXPECT_THROW(static_cast<void>(solve(problem.integrals, problem.basis)), std::runtime_error);
  options.callbacks = {};
  problem.expect_solved_by(solve(problem.integrals, problem.basis), options.tolerance);
}

}  // namespace
}  // namespace sbd::test
