// Lists that no rank holds whole.
#include <algorithm>

#include "sbd/basis/subset.h"
#include "sbd/grow.h"
#include "sbd/methods/spin_completion.h"
#include "solver/harness.h"

namespace sbd::test {
namespace {

void expect_spread_evenly(const Basis& list) {
  EXPECT_EQ(list.is_sharded(), world()->size() > 1);
  EXPECT_LE(std::ssize(list.list()), ceil_div(list.size(), world()->size()));
  EXPECT_EQ(world()->reduced(static_cast<double>(list.list().size()), Reduction::sum), list.size());
}

TEST(RanksWithAShardedList, ReadItAsIfItWereWhole) {
  const Basis full = full_basis(7, 3, 2);
  for (const Basis& list : {random_determinants(full, 0.2, 1), subset(full, std::array{Index{40}})}) {
    const Basis sharded = list.sharded(world());
    expect_spread_evenly(sharded);
    EXPECT_TRUE(std::ranges::equal(sharded.whole().list(), list.list()));
    EXPECT_TRUE(std::ranges::equal(sharded.read(list.size() / 3, list.size() / 2),
                                   list.list().subspan(list.size() / 3, list.size() / 2)));
    EXPECT_EQ(sharded.read(std::array{list.size() - 1, Index{0}}), (std::vector{list[list.size() - 1], list[0]}));
    for (int beta = 0; beta < list.beta().size(); ++beta) EXPECT_EQ(sharded.find({0, beta}), list.find({0, beta}));
    EXPECT_TRUE(sharded == list && list == sharded && sharded == list.sharded(world()));
    EXPECT_THROW(static_cast<void>(sharded[sharded.first_held() + std::ssize(sharded.list())]), InputError);
    EXPECT_THROW(static_cast<void>(sharded.read(1, list.size())), InputError);
  }
}

TEST(RanksWithAShardedList, AllSeeADifferenceThatOneOfThemHolds) {
  const Basis full = full_basis(5, 2, 2);
  const auto without = [&](Index gap) {
    std::vector<Index> positions;
    for (Index i = 0; i < full.size(); ++i) {
      if (i != gap) positions.push_back(i);
    }
    return subset(full, positions).sharded(world());
  };
  EXPECT_FALSE(without(97) == without(98));
}

TEST(RanksWithAShardedList, MakeItFromUnevenStretches) {
  const Basis full = full_basis(6, 2, 2);
  const auto stretch_of = [](int rank) {
    std::vector<Determinant> stretch;
    for (int beta = 0; beta < (rank % 3 == 1 ? 0 : 2 + 2 * rank); ++beta) stretch.push_back({2 * rank + 1, beta + 1});
    return stretch;
  };
  std::vector<Word> alpha;
  std::vector<Word> beta;
  for (int rank = 0; rank < world()->size(); ++rank) {
    for (const Determinant determinant : stretch_of(rank)) {
      alpha.push_back(full.alpha()[determinant.alpha][0]);
      beta.push_back(full.beta()[determinant.beta][0]);
    }
  }
  const Basis list = Basis::from_positions(full.alpha(), full.beta(), stretch_of(world()->rank()), world());
  expect_spread_evenly(list);
  EXPECT_TRUE(list == Basis::from_determinants(6, alpha, beta));

  const std::vector<Determinant> repeated(world()->size() == 1 ? 2 : 1, {3, 3});
  EXPECT_THROW(Basis::from_positions(full.alpha(), full.beta(), repeated, world()), InputError);
}

TEST(RanksWithAShardedList, CloseItUnderSpin) {
  const Basis list = random_determinants(full_basis(8, 4, 3), 0.01, 1);
  const Basis closed = spin_completed(list.sharded(world()));
  expect_spread_evenly(closed);
  EXPECT_TRUE(closed == spin_completed(list));
}

TEST_P(EveryBackend, RanksSolveAShardedListOnEveryGrid) {
  options.density_matrices = true;
  const int ranks = world()->size();
  const KnownProblem problem(random_integrals({.orbitals = 8, .irreps = 2}),
                             random_determinants(full_basis(8, 3, 3), 0.2, 1));
  const Basis sharded = problem.basis.sharded(world());
  for (const Grid& grid : {Grid{}, Grid{.tasks = ranks}, Grid{.alpha = ranks % 2 == 0 ? 2 : 1}}) {
    for (const Engine engine : {Engine::factored, Engine::direct}) {
      options.grid = grid;
      options.engine = engine;
      const Result result = solve(problem.integrals, sharded);
      problem.expect_solved_by(result, options.tolerance);
      expect_observables(problem.integrals, problem.basis, result.states.at(0));
      options.start = {result.states[0].amplitudes};
    }
  }
  if (ranks > 1) {
    EXPECT_THROW(sbd::solve(problem.integrals, sharded), InputError);
  }
}

TEST_P(EveryBackend, RanksGrowTheListThatOneRankGrows) {
  const Integrals integrals = random_integrals({.orbitals = 9, .irreps = 2});
  const Basis first = subset(full_basis(9, 3, 2), std::array{Index{0}});
  options.tolerance = 1e-9;
  Growth growth{.rule = {2e-3}};
  const Grown alone = grow(integrals, first, growth, options);
  const Basis& list = alone.states.at(0).amplitudes->basis();

  growth.on_round = [](int /*round*/, const Result& result) {
    EXPECT_FALSE(result.states[0].amplitudes->basis().is_sharded());
  };
  const Grown whole = grow(integrals, first, growth, options, world());
  EXPECT_TRUE(std::ranges::equal(whole.states.at(0).amplitudes->basis().list(), list.list()));

  const State state = grow(integrals, first, {.rule = {2e-3}, .stays_sharded = true}, options, world()).states.at(0);
  expect_spread_evenly(state.amplitudes->basis());
  EXPECT_NEAR(state.energy, alone.energy(), 1e-10);

  const Basis longer = HeatBath(integrals, {.cutoff = 2e-4}, world(), options).expand(state).value();
  expect_spread_evenly(longer);
  EXPECT_TRUE(longer == HeatBath(integrals, {.cutoff = 2e-4}).expand(alone.states[0]));
}

}  // namespace
}  // namespace sbd::test
