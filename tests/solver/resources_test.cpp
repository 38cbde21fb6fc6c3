// Memory, threads, batches and repeated calls.
#include <malloc.h>
#include <omp.h>

#include "solver/harness.h"

namespace sbd::test {
namespace {

TEST_P(EveryBackend, ThePlanIsWhatTheSolveFollows) {
  const KnownProblem& problem = hard_problem();
  const Plan planned = plan(problem.integrals, problem.basis, options, world()->size());
  const Result result = solve(problem.integrals, problem.basis);
  EXPECT_EQ(planned.engine, result.plan.engine);
  EXPECT_EQ(planned.search_space, result.plan.search_space);
  EXPECT_EQ(planned.total_bytes(), result.plan.total_bytes());
  EXPECT_GT(result.counters.peak_bytes, 0);
}

TEST_P(EveryBackend, ThePlanCountsDensityMatrices) {
  const Integrals integrals = random_integrals({.orbitals = 32});
  options.density_matrices = true;
  const Result result = solve(integrals, full_basis(32, 1, 1));
  EXPECT_LE(result.counters.peak_bytes, result.plan.total_bytes());
}

TEST_P(EveryBackend, TheLimitOnMemoryCountsTheIntegrals) {
  const Integrals integrals(64);
  const Basis basis = full_basis(64, 1, 0);
  const Index bytes = Index{8} * 2080 * 2080;
  EXPECT_GT(plan(integrals, basis, options, world()->size()).host_bytes, bytes);
  options.max_memory = bytes;
  EXPECT_THROW(static_cast<void>(solve(integrals, basis)), MemoryError);
}

TEST_P(EveryBackend, ShrinksToFitItsMemoryAndThenRefuses) {
  const Integrals integrals = random_integrals({.orbitals = 11});
  const Basis basis = full_basis(11, 4, 3);
  options.tolerance = 1e-6;
  const Result roomy = solve(integrals, basis);

  Plan tightest = roomy.plan;
  try {
    while (true) {
      options.max_memory = tightest.total_bytes() * 19 / 20;
      tightest = plan(integrals, basis, options, world()->size());
      ASSERT_LE(tightest.total_bytes(), options.max_memory);
    }
  } catch (const MemoryError& error) {
    EXPECT_NE(std::string(error.what()).find("rank"), std::string::npos) << error.what();
  }
  EXPECT_THROW(static_cast<void>(solve(integrals, basis)), MemoryError);

  options.max_memory = tightest.total_bytes();
  const Result tight = solve(integrals, basis);
  EXPECT_LT(tight.plan.search_space, roomy.plan.search_space);
  EXPECT_LE(tight.counters.peak_bytes, options.max_memory);
  EXPECT_TRUE(tight.converged());
  EXPECT_NEAR(tight.energy(), roomy.energy(), 1e-10);
}

TEST_P(EveryBackend, PlansBeyondTwoToThe31Determinants) {
  if (world()->size() > 1) GTEST_SKIP() << "planning involves no other rank";
  const Integrals integrals = random_integrals({.orbitals = 30});
  const Basis basis(scattered_strings(30, 8, 50'000, 1), scattered_strings(30, 7, 50'000, 2));
  options.max_memory = Index{8} << 30;
  EXPECT_THROW(static_cast<void>(solve(integrals, basis)), MemoryError);
  const Plan shared = plan(integrals, basis, options, 64);
  EXPECT_LE(shared.total_bytes(), options.max_memory);
  EXPECT_GE(shared.vector_bytes * 64, basis.size() * Index{sizeof(float)} * 2 * shared.search_space);
}

TEST_P(EveryBackend, MoreRanksOrMoreMemoryPlanNoMoreTraffic) {
  if (world()->size() > 1) GTEST_SKIP() << "planning involves no other rank";
  const Integrals integrals = random_integrals({.orbitals = 30});
  const Basis basis(scattered_strings(30, 8, 50'000, 1));
  const auto traffic = [&](int ranks, Index megabytes) {
    options.max_memory = megabytes << 20;
    return plan(integrals, basis, options, ranks).traffic_bytes;
  };
  for (const Index megabytes : {1200, 1600, 2200}) {
    for (const int ranks : {128, 256, 512}) {
      EXPECT_LE(traffic(2 * ranks, megabytes), traffic(ranks, megabytes)) << ranks << " ranks, " << megabytes << " MiB";
      EXPECT_LE(traffic(ranks, 2 * megabytes), traffic(ranks, megabytes)) << ranks << " ranks, " << megabytes << " MiB";
    }
  }
}

TEST_P(EveryBackend, ConvergesInASmallSearchSpace) {
  options.search_space = 3;
  options.tolerance = 1e-11;
  const Result result = solve(hard_problem().integrals, hard_problem().basis);
  EXPECT_EQ(result.plan.search_space, 3);
  hard_problem().expect_solved_by(result, options.tolerance);
}

TEST_P(EveryPath, TheThreadCountMakesNoDifference) {
  if (world()->size() > 1) GTEST_SKIP() << "the ranks already outnumber the cores";
  const int before = omp_get_max_threads();
  for (const int threads : {1, 3}) {
    omp_set_num_threads(threads);
    hard_problem().expect_solved_by(solve(hard_problem().integrals, hard_problem().basis), options.tolerance);
  }
  omp_set_num_threads(before);
}

TEST_P(EveryPath, ABatchSolvesEachBasisInOrder) {
  const Integrals integrals = random_integrals({.orbitals = 8, .character = Character::correlated, .irreps = 2});
  std::vector<Basis> bases = {full_basis(8, 0, 0), full_basis(8, 2, 1)};
  for (int seed = 1; seed <= 7; ++seed) bases.emplace_back(connected_strings(8, 3, 20 - 2 * seed, seed));
  const std::vector<Result> results = solve_batch(integrals, bases, options);
  ASSERT_EQ(results.size(), bases.size());
  for (std::size_t k = 0; k < bases.size(); ++k) {
    SCOPED_TRACE(k);
    KnownProblem(integrals, bases[k]).expect_solved_by(results[k], options.tolerance);
    expect_observables(integrals, bases[k], results[k].states.at(0));
  }
  EXPECT_TRUE(solve_batch(integrals, {}, options).empty());
  bases.push_back(full_basis(7, 1, 1));
  EXPECT_THROW(solve_batch(integrals, bases, options), InputError);
}

TEST_P(EveryBackend, AResultOutlivesItsInputsAndLaterSolves) {
  const Recipe recipe{.orbitals = 6, .irreps = 2};
  const Result first = solve(random_integrals(recipe), full_basis(6, 3, 2));
  expect_lowest(hubbard_ring(6, 2), full_basis(6, 3, 2));
  release_cached_memory();
  expect_honest(hamiltonian(random_integrals(recipe), full_basis(6, 3, 2)), first);
}

TEST_P(EveryBackend, RepeatedSolvesLeakNothing) {
  const KnownProblem problem(random_integrals({.orbitals = 4}), full_basis(4, 2, 1));
  const auto heap_after = [&](int solves) {
    for (int k = 0; k < solves; ++k)
      EXPECT_NEAR(solve(problem.integrals, problem.basis).energy(), problem.energy, 1e-10);
    const struct mallinfo2 heap = mallinfo2();
    return static_cast<Index>(heap.uordblks + heap.hblkhd);
  };
  // A leak shows in every round, whereas the pools of MPI and CUDA grow now and then.
  Index heap = heap_after(10);
  Index least_growth = std::numeric_limits<Index>::max();
  for (int round = 0; round < 4; ++round) {
    const Index before = std::exchange(heap, heap_after(25));
    least_growth = std::min(least_growth, heap - before);
  }
  EXPECT_LT(least_growth, 25 * 32);
}

}  // namespace
}  // namespace sbd::test
