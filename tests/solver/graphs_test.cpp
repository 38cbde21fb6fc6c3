// CUDA Graphs, and a GPU that runs ahead of the host, must change nothing but the time. Timings turn both off.
#include "flags/debug.h"
#include "flags/use_cuda_graphs.h"
#include "flags/use_thrust_nosync.h"
#include "solver/harness.h"

namespace sbd::test {
namespace {

class Graphs : public Harness {
 protected:
  void SetUp() override {
    if (!build::use_cuda_graphs || !build::use_thrust_nosync || build::debug)
      GTEST_SKIP() << "this build has no graphs";
    if (world()->size() > 1) GTEST_SKIP() << "graphs are for one rank";
    Harness::SetUp();
  }

  /// With graphs and without.
  [[nodiscard]] std::pair<Result, Result> solve_both_ways(const Integrals& integrals, const Basis& basis) {
    options.timings = false;
    Result replayed = solve(integrals, basis);
    options.timings = true;
    Result plain = solve(integrals, basis);
    EXPECT_TRUE(replayed.plan.graphs);
    EXPECT_FALSE(plain.plan.graphs);
    return {std::move(replayed), std::move(plain)};
  }
};

INSTANTIATE_TEST_SUITE_P(, Graphs,
                         testing::Values(Path{"gpu_factored", Backend::gpu, Engine::factored, false},
                                         Path{"gpu_direct", Backend::gpu, Engine::direct, false}),
                         testing::PrintToStringParamName());

// A GPU runs ahead in a space of up to 14 vectors.
TEST_P(Graphs, ChangeNoResultInAnySearchSpace) {
  const KnownProblem& problem = hard_problem();
  for (const int vectors : {3, 4, 12, 14, 15}) {
    for (const double tolerance : {1e-7, 1e-11}) {
      SCOPED_TRACE(testing::Message() << vectors << " vectors, tolerance " << tolerance);
      options.search_space = vectors;
      options.tolerance = tolerance;
      const auto [replayed, plain] = solve_both_ways(problem.integrals, problem.basis);
      EXPECT_NEAR(replayed.energy(), plain.energy(), 1e-12);
      EXPECT_NEAR(replayed.products, plain.products, 0.1 * static_cast<double>(plain.products));
      problem.expect_solved_by(replayed, tolerance);
    }
  }
}

TEST_P(Graphs, ChangeNoResultForSeveralRoots) {
  options.roots = 2;
  options.search_space = 6;  // The same steps then recur often enough to be captured.
  options.tolerance = 1e-10;
  const auto [replayed, plain] = solve_both_ways(hard_problem().integrals, hard_problem().basis);
  EXPECT_GT(replayed.products, 60);
  for (const int root : {0, 1}) EXPECT_NEAR(replayed.states.at(root).energy, plain.states.at(root).energy, 1e-12);
}

TEST_P(Graphs, ChangeNoResultOverSectorsListsAndPrecisions) {
  for (int seed = 1; seed <= 4; ++seed) {
    SCOPED_TRACE(seed);
    const Integrals integrals =
        random_integrals({.orbitals = 9, .seed = seed, .character = Character::correlated, .irreps = 2});
    const Basis product(connected_strings(9, 4, 50, seed));
    const KnownProblem problem(integrals, seed <= 2 ? product : random_determinants(product, 0.7, seed));
    options.precision = seed % 2 == 0 ? Precision::always_mixed : Precision::fp64;
    const auto [replayed, plain] = solve_both_ways(problem.integrals, problem.basis);
    EXPECT_NEAR(replayed.energy(), plain.energy(), 1e-12);
    problem.expect_solved_by(replayed, options.tolerance);
  }
}

// The GPU has gone on by then, and what it did must leave no trace.
TEST_P(Graphs, ASolveThatIsCutShortEndsAtTheSameStep) {
  for (options.max_products = 1; options.max_products <= 22; ++options.max_products) {
    SCOPED_TRACE(options.max_products);
    const auto [replayed, plain] = solve_both_ways(hard_problem().integrals, hard_problem().basis);
    EXPECT_EQ(replayed.products, plain.products);
    EXPECT_NEAR(replayed.energy(), plain.energy(), 1e-12);
    expect_honest(hard_problem().matrix, replayed);
  }
}

}  // namespace
}  // namespace sbd::test
