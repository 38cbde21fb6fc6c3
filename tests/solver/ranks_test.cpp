// What only several ranks can get wrong. The other tests run on the same ranks, on the default grid.
#include <algorithm>
#include <numeric>

#include "flags/use_block_rank_distribution.h"
#include "flags/use_rank_distribution.h"
#include "parallel/shared_memory.h"
#include "solver/harness.h"

namespace sbd::test {
namespace {

std::vector<Grid> every_grid() {
  const int ranks = world()->size();
  std::vector<Grid> grids;
  for (int alpha = 1; alpha <= ranks; ++alpha) {
    for (int beta = 1; alpha * beta <= ranks; ++beta) {
      if (ranks % (alpha * beta) == 0) grids.push_back({alpha, beta, ranks / (alpha * beta)});
    }
  }
  return grids;
}

bool can_share(const Options& options, const Grid& grid) {
  return options.backend == Backend::cpu && grid.alpha * grid.beta > 1 && SharedMemory::open(world(), 1, 1) != nullptr;
}

testing::Message describe(const Grid& grid) {
  return testing::Message() << "grid " << grid.alpha << " x " << grid.beta << " x " << grid.tasks;
}

TEST_P(EveryPath, RanksOnEveryGridFindTheSameStates) {
  options.density_matrices = true;
  options.roots = 2;
  const StringList strings = connected_strings(7, 3, 19, 1);
  const Integrals integrals = random_integrals({.orbitals = 7, .irreps = 2});
  for (const Basis& basis :
       {Basis(strings), Basis(strings, connected_strings(7, 2, 11, 2)), random_determinants(Basis(strings), 0.5, 1)}) {
    const Matrix matrix = hamiltonian(integrals, basis);
    const Vector energies = matrix.spectrum().values;
    for (const Grid& grid : every_grid()) {
      SCOPED_TRACE(describe(grid) << ", " << basis.size() << " determinants");
      options.grid = grid;
      for (const bool shared : {false, true}) {
        if (shared && !can_share(options, grid)) break;
        options.shared_memory = shared;
        const Result result = solve(integrals, basis);
        SCOPED_TRACE(result.plan.transport);
        if (basis.is_product() && build::use_rank_distribution) {
          EXPECT_EQ(result.plan.transport.ends_with("shared memory"), shared);
        }
        expect_solved(matrix, result, std::span(energies).first(2), options.tolerance);
        expect_observables(integrals, basis, result.states.at(1));
      }
    }
  }
}

TEST_P(EveryPath, RanksMayOutnumberTheStrings) {
  options.density_matrices = true;
  const Integrals integrals = random_integrals({.orbitals = 5, .irreps = 2});
  for (const Grid& grid : every_grid()) {
    SCOPED_TRACE(describe(grid));
    options.grid = grid;
    for (const Basis& basis : {Basis(connected_strings(5, 2, 1, 1)), Basis(connected_strings(5, 2, 2, 1)),
                               full_basis(5, 2, 0), random_determinants(full_basis(5, 1, 1), 0.15, 1)}) {
      expect_observables(integrals, basis, expect_lowest(integrals, basis).states.at(0));
    }
  }
}

TEST_P(EveryBackend, RanksAllGetTheSameResult) {
  const Result result = solve(hard_problem().integrals, hard_problem().basis);
  const State& state = result.states.at(0);
  Vector mine = state.amplitudes->read_all();
  mine.insert(mine.end(), {state.energy, state.residual, static_cast<double>(result.products)});
  Vector first = mine;
  world()->broadcast_resized(first, 0);
  EXPECT_TRUE(mine == first);
}

TEST_P(EveryBackend, RanksFollowTheGridThatWasAskedFor) {
  const int ranks = world()->size();
  const Integrals integrals = random_integrals({.orbitals = 5});
  options.grid = {.beta = ranks};
  const Plan plan = solve(integrals, full_basis(5, 2, 2)).plan;
  EXPECT_EQ(std::tuple(plan.grid.alpha, plan.grid.beta, plan.grid.tasks), std::tuple(1, ranks, 1));
  EXPECT_EQ(plan.distribution, build::use_block_rank_distribution ? "contiguous" : "cyclic");
  options.grid = {.alpha = ranks + 1};
  EXPECT_THROW(static_cast<void>(solve(integrals, full_basis(5, 2, 2))), InputError);
}

TEST_P(EveryBackend, RanksShareTheMemoryAndTheWork) {
  const int ranks = world()->size();
  const Integrals integrals = random_integrals({.orbitals = 11});
  const Basis basis = full_basis(11, 4, 3);
  options.max_products = 4;
  const Result result = solve(integrals, basis);
  EXPECT_LE(result.plan.vector_bytes * ranks,
            1.3 * static_cast<double>(plan(integrals, basis, options, 1).vector_bytes));
  EXPECT_EQ(result.counters.sent_bytes > 0, ranks > 1);
  const double work = result.counters.multiply_adds;
  EXPECT_GT(work, 0);
  EXPECT_LE(world()->reduced(work, Reduction::max), 1.3 * world()->reduced(work, Reduction::sum) / ranks);
}

TEST_P(EveryBackend, RanksSendAlikeAndAsPlannedUnderSpinFlip) {
  const Integrals integrals = random_integrals({.orbitals = 12});
  options.max_products = 2;
  options.precision = Precision::fp64;
  const Result result = solve(integrals, Basis(connected_strings(12, 5, 768, 1)));
  const double sent = static_cast<double>(result.counters.sent_bytes) / static_cast<double>(result.products);
  const double most = world()->reduced(sent, Reduction::max);
  EXPECT_LE(most, 1.1 * world()->reduced(sent, Reduction::sum) / world()->size());
  EXPECT_NEAR(static_cast<double>(result.plan.traffic_bytes), most, 0.1 * most);
}

TEST_P(EveryBackend, RanksMaySolveInSeparateGroups) {
  const int group = world()->rank() % 2;
  const KnownProblem problem(random_integrals({.orbitals = 6, .seed = group}), full_basis(6, 2, 2 + group));
  problem.expect_solved_by(sbd::solve(problem.integrals, problem.basis, options, world()->split(group)),
                           options.tolerance);
}

TEST(Ranks, ReadWhatOthersWroteInSharedMemory) {
  const std::unique_ptr<SharedMemory> memory = SharedMemory::open(world(), world()->size(), 1);
  if (!memory) GTEST_SKIP() << "these ranks cannot share memory, so no test does";
  *memory->slot(world()->rank(), 1) = static_cast<std::byte>(world()->rank() + 1);
  memory->barrier();
  for (int rank = 0; rank < world()->size(); ++rank) EXPECT_EQ(static_cast<int>(*memory->slot(rank, 1)), rank + 1);
}

TEST(Ranks, MessagesMayExceedTwoToThe31Bytes) {
  if (world()->size() != 2) GTEST_SKIP() << "it takes 2 GB per rank, so it runs on two";
  std::vector<std::uint64_t> numbers((std::size_t{1} << 28) + 3);
  const std::span bytes = std::as_writable_bytes(std::span(numbers));
  const bool sends = world()->rank() == 0;
  if (sends) std::iota(numbers.begin(), numbers.end(), 0);
  const std::array messages = {sends ? Message{1, bytes, {}} : Message{0, {}, bytes}};
  world()->exchange(messages);
  for (std::size_t i = numbers.size() - 1; i > 0; i = i * 99 / 100) EXPECT_EQ(numbers[i], i);
}

TEST(Ranks, AllThrowTheErrorOfOne) {
  const auto fail_on_last_rank = [] {
    if (world()->rank() == world()->size() - 1) throw InputError("only here");
  };
  try {
    world()->run_together(fail_on_last_rank);
    ADD_FAILURE() << "nothing was thrown";
  } catch (const InputError& error) {
    EXPECT_NE(std::string(error.what()).find("only here"), std::string::npos);
  }
}

}  // namespace
}  // namespace sbd::test
