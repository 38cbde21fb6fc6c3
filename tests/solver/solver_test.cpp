// A Solver over several solves: what it keeps must change no result.
#include <dlfcn.h>

#include <algorithm>
#include <random>
#include <thread>

#include "solver/harness.h"

namespace sbd::test {
namespace {

bool has_phase(const Result& result, std::string_view name) {
  return std::ranges::any_of(result.timings, [&](const Timing& timing) { return timing.name.ends_with(name); });
}

/// A product with spin flip, one without, and a list.
std::vector<Basis> bases_of_each_kind() {
  return {Basis(connected_strings(7, 3, 18, 1)),
          {connected_strings(7, 3, 20, 1), connected_strings(7, 3, 14, 2)},
          random_determinants(full_basis(7, 3, 3), 0.3, 1)};
}

TEST_P(EveryPath, RanksKeepTheTablesOfABasisForNewIntegrals) {
  options.timings = true;
  for (const Basis& basis : bases_of_each_kind()) {
    Solver solver(Integrals(7), world());
    int seed = 0;
    for (const Orbitals kind : {Orbitals::restricted, Orbitals::unrestricted}) {
      for (const int irreps : {2, 1}) {
        options.precision = irreps == 1 ? Precision::always_mixed : Precision::fp64;
        for (const bool is_new_symmetry : {true, false}) {
          SCOPED_TRACE(++seed);
          const KnownProblem problem(random_integrals({7, seed, Character::correlated, kind, irreps}), basis);
          solver.set_integrals(problem.integrals);
          const Result result = solver.solve(basis, options);
          problem.expect_solved_by(result, options.tolerance);
          EXPECT_EQ(has_phase(result, "new integrals"), !is_new_symmetry);
          EXPECT_TRUE(is_new_symmetry || !has_phase(result, "links"));
        }
      }
    }
  }
}

TEST_P(EveryBackend, RanksStartFromTheLastStatesInAnyBasis) {
  const Integrals integrals = random_integrals({.orbitals = 7, .character = Character::correlated, .irreps = 2});
  options.roots = 2;
  Solver solver(integrals, world());
  const std::vector<Basis> bases = bases_of_each_kind();
  for (const Basis& basis : bases) {
    const Matrix matrix = hamiltonian(integrals, basis);
    const Vector exact = matrix.spectrum().values;
    expect_solved(matrix, solver.solve(basis, options), std::span(exact).first(2), options.tolerance);

    // Without a step of its own, a solve is as good as its start: in the same basis, and in one that holds it.
    Options hurried = options;
    hurried.max_products = 1;
    expect_honest(matrix, solver.solve(basis, hurried));
    EXPECT_NEAR(solver.solve(basis, hurried).states.at(1).energy, exact[1], 1e-10);
    EXPECT_LE(solver.solve(full_basis(7, 3, 3), hurried).states.at(1).energy, exact[1] + 1e-10);
    solver.forget();
    EXPECT_GT(solver.solve(basis, hurried).energy(), exact[0] + 1e-6);
  }
  const KnownProblem cation(integrals, full_basis(7, 3, 2));
  options.roots = 1;
  cation.expect_solved_by(solver.solve(cation.basis, options), options.tolerance);
}

TEST_P(EveryPath, RanksApplyTheHamiltonianToAnyVector) {
  const Integrals integrals = random_integrals({.orbitals = 7, .irreps = 4});
  Solver solver(integrals, world());
  std::mt19937 random(1);
  for (const Basis& basis : bases_of_each_kind()) {
    const Matrix matrix = hamiltonian(integrals, basis);
    Vector x(basis.size());
    for (double& amplitude : x) amplitude = std::normal_distribution()(random);
    const std::shared_ptr<const Wavefunction> once = solver.apply(make_wavefunction(basis, x), options);
    const Vector twice = solver.apply(once, options)->read_all();
    const Vector expected = matrix.apply(matrix.apply(x));
    for (Index i = 0; i < basis.size(); ++i) ASSERT_NEAR(twice[i], expected[i], 1e-9) << i;

    const State state = solver.solve(basis, options).states.at(0);
    EXPECT_NEAR(dot(solver.apply(state.amplitudes, options)->read_all(), state.amplitudes->read_all()), state.energy,
                1e-10);
  }
}

TEST_P(EveryBackend, ASolverSurvivesFailuresAndChangesOfMethod) {
  const KnownProblem& problem = hard_problem();
  Solver solver(problem.integrals, world());
  problem.expect_solved_by(solver.solve(problem.basis, options), options.tolerance);
  EXPECT_THROW(solver.solve(full_basis(6, 2, 2), options), InputError);
  options.max_memory = 1000;
  EXPECT_THROW(solver.solve(problem.basis, options), MemoryError);
  options.max_memory = 0;
  options.engine = Engine::direct;
  EXPECT_EQ(solver.solve(problem.basis, options).plan.engine, "direct");
  options.backend = Backend::cpu;
  Solver moved = std::move(solver);
  problem.expect_solved_by(moved.solve(problem.basis, options), options.tolerance);
  problem.expect_solved_by(moved.solve_batch(std::array{problem.basis, problem.basis}, options).at(1),
                           options.tolerance);
}

TEST_P(EveryBackend, TheDeviceIsChosenByItsNumber) {
  const KnownProblem problem(random_integrals({.orbitals = 4}), full_basis(4, 2, 1));
  options.device = 0;
  problem.expect_solved_by(solve(problem.integrals, problem.basis), options.tolerance);
  options.device = -1;
  EXPECT_THROW(static_cast<void>(solve(problem.integrals, problem.basis)), InputError);
  options.device = 1000;
  if (options.backend == Backend::gpu) {
    EXPECT_THROW(static_cast<void>(solve(problem.integrals, problem.basis)), BackendError);
  }
}

// A second context on the same GPU stands in for another GPU, as the runtime's current device is that of the context.
TEST_P(EveryBackend, TheCallersCudaContextStaysCurrent) {
  if (options.backend != Backend::gpu || world()->size() > 1) GTEST_SKIP() << "it needs one rank on a GPU";
  void* driver = dlopen("libcuda.so.1", RTLD_LAZY);
  const auto get_current = reinterpret_cast<int (*)(void**)>(dlsym(driver, "cuCtxGetCurrent"));
  const auto create = reinterpret_cast<int (*)(void**, unsigned, int)>(dlsym(driver, "cuCtxCreate_v2"));
  const auto destroy = reinterpret_cast<int (*)(void*)>(dlsym(driver, "cuCtxDestroy_v2"));
  const KnownProblem& problem = hard_problem();
  const auto expect_kept = [&](void* own) {
    const auto is_kept = [&](void* current = nullptr) { return get_current(&current) == 0 && current == own; };
    {
      Solver solver(problem.integrals);
      const Result result = solver.solve(problem.basis, options);
      EXPECT_TRUE(is_kept());
      problem.expect_solved_by(result, options.tolerance);
      EXPECT_TRUE(is_kept());
      solver.set_integrals(problem.integrals);
      solver.apply(result.states[0].amplitudes, options);
      solver.solve_batch(std::array{problem.basis, problem.basis}, options);
    }
    release_cached_memory();
    EXPECT_TRUE(is_kept());
  };
  std::jthread([&] {
    expect_kept(nullptr);
    void* own = nullptr;
    ASSERT_EQ(create(&own, 0, 0), 0);
    expect_kept(own);
    destroy(own);
  }).join();
}

TEST(IntegralArrays, TakeDenseAndStridedLayouts) {
  const Integrals expected = random_integrals({.orbitals = 3});
  Vector h1;
  Vector eri;
  for (int pq = 0; pq < 9; ++pq) {
    h1.insert(h1.end(), {expected.one_electron()[pair_index(pq / 3, pq % 3)], -1});
    for (int rs = 0; rs < 9; ++rs)
      eri.push_back(expected.two_electron()[pair_index(pq / 3, pq % 3) * 6 + pair_index(rs / 3, rs % 3)]);
  }
  const ArrayView spaced{h1.data(), {3, 3}, {6, 2}};
  const Integrals made = integrals_from_arrays(spaced, {eri.data(), {3, 3, 3, 3}}, 2);
  EXPECT_TRUE(std::ranges::equal(made.one_electron(), expected.one_electron()));
  EXPECT_TRUE(std::ranges::equal(made.two_electron(), expected.two_electron()));
  EXPECT_EQ(made.constant(), 2);
  EXPECT_THROW(integrals_from_arrays(spaced, {eri.data(), {3, 3, 3, 3}, {27, 3, 9, 1}}), InputError);
  EXPECT_THROW(integrals_from_arrays(spaced, {eri.data(), {81}}), InputError);
}

}  // namespace
}  // namespace sbd::test
