#include "solver/harness.h"

#include <algorithm>
#include <cmath>

namespace sbd::test {
namespace {

constexpr Index dense_limit = 1000;

std::vector<Path> on_each_backend(const std::vector<Path>& paths) {
  std::vector<Path> all;
  for (const Backend backend : {Backend::cpu, Backend::gpu}) {
    for (const Path& path : paths) {
      all.push_back({(backend == Backend::cpu ? "cpu" : "gpu") + path.name, backend, path.engine, path.dense_shortcut});
    }
  }
  return all;
}

void expect_equal(const Vector& actual, const Vector& expected, const char* what) {
  ASSERT_EQ(actual.size(), expected.size()) << what;
  const auto close = [](double left, double right) { return std::abs(left - right) <= 1e-10; };
  const auto [found, wanted] = std::ranges::mismatch(actual, expected, close);
  EXPECT_TRUE(found == actual.end()) << what << "[" << found - actual.begin() << "] is " << *found << ", not "
                                     << *wanted;
}

}  // namespace

INSTANTIATE_TEST_SUITE_P(, EveryPath,
                         testing::ValuesIn(on_each_backend({{"_factored", {}, Engine::factored, false},
                                                            {"_direct", {}, Engine::direct, false},
                                                            {"_defaults", {}, Engine::automatic, true}})),
                         testing::PrintToStringParamName());
INSTANTIATE_TEST_SUITE_P(, EveryBackend, testing::ValuesIn(on_each_backend({{"", {}, Engine::automatic, false}})),
                         testing::PrintToStringParamName());

std::shared_ptr<const Communicator>& world() {
  static std::shared_ptr<const Communicator> communicator = serial_communicator();
  return communicator;
}

std::ostream& operator<<(std::ostream& stream, const Path& path) { return stream << path.name; }

void Harness::SetUp() {
  if (GetParam().backend == Backend::gpu && !gpu_available()) GTEST_SKIP() << "no GPU is available";
  options.backend = GetParam().backend;
  options.engine = GetParam().engine;
  options.dense_shortcut = GetParam().dense_shortcut;
  options.shared_memory = GetParam().dense_shortcut;  // CPU ranks otherwise send messages, as GPUs do.
  options.tolerance = 1e-7;
}

Result Harness::expect_lowest(const Integrals& integrals, const Basis& basis) const {
  const Matrix matrix = hamiltonian(integrals, basis);
  const bool sparse = basis.size() > dense_limit && options.roots == 1;
  const Vector energies = sparse ? Vector{matrix.lowest_eigenvalue()} : matrix.spectrum().values;
  Result result = solve(integrals, basis);
  expect_solved(matrix, result, std::span(energies).first(options.roots), options.tolerance);
  return result;
}

void expect_honest(const Matrix& hamiltonian, const Result& result) {
  ASSERT_FALSE(result.states.empty());
  EXPECT_TRUE(std::ranges::is_sorted(result.states, {}, &State::energy));
  std::vector<Vector> earlier;
  for (const State& state : result.states) {
    SCOPED_TRACE("root " + std::to_string(earlier.size()));
    const Vector amplitudes = state.amplitudes->read_all();
    ASSERT_EQ(amplitudes.size(), hamiltonian.diagonal().size());
    EXPECT_NEAR(dot(amplitudes, amplitudes), 1, 1e-12);
    EXPECT_NEAR(state.energy, hamiltonian.expectation(amplitudes), 1e-10);
    EXPECT_NEAR(state.residual, hamiltonian.residual(amplitudes, state.energy), 1e-10 + 0.05 * state.residual);
    for (const Vector& other : earlier) EXPECT_NEAR(dot(amplitudes, other), 0, 1e-8);
    earlier.push_back(amplitudes);
  }
}

void expect_solved(const Matrix& hamiltonian, const Result& result, std::span<const double> energies,
                   double tolerance) {
  EXPECT_TRUE(result.converged()) << "stop " << static_cast<int>(result.stop) << ", " << result.products << " products";
  expect_honest(hamiltonian, result);
  ASSERT_EQ(result.states.size(), energies.size());
  for (std::size_t root = 0; root < energies.size(); ++root) {
    EXPECT_NEAR(result.states[root].energy, energies[root], 1e-10) << "root " << root;
    EXPECT_LE(result.states[root].residual, tolerance) << "root " << root;
  }
}

void expect_observables(const Integrals& integrals, const Basis& basis, const State& state) {
  const Vector amplitudes = state.amplitudes->read_all();
  for (const Spin spin : {Spin::alpha, Spin::beta}) {
    const StringList& strings = basis.strings(spin);
    Vector occupancies(basis.orbitals());
    Vector weights(strings.size());
    Vector peaks(strings.size());
    for (Index i = 0; i < basis.size(); ++i) {
      const Index string = spin == Spin::alpha ? basis[i].alpha : basis[i].beta;
      const double weight = amplitudes[i] * amplitudes[i];
      weights[string] += weight;
      peaks[string] = std::max(peaks[string], weight);
      for (int p = 0; p < basis.orbitals(); ++p) occupancies[p] += is_occupied(strings[string].data(), p) ? weight : 0;
    }
    const auto slot = static_cast<std::size_t>(spin);
    expect_equal(state.occupancies[slot], occupancies, "occupancies");
    expect_equal(state.string_weights[slot], weights, "string weights");
    expect_equal(state.string_peaks[slot], peaks, "string peaks");
  }

  ASSERT_EQ(state.spin_square.has_value(), integrals.restricted());
  if (state.spin_square) {
    EXPECT_NEAR(*state.spin_square, spin_square(basis).expectation(amplitudes), 1e-10);
  }

  if (!state.density_matrices) return;
  const DensityMatrices expected = density_matrices(basis, amplitudes);
  expect_equal(state.density_matrices->one[0], expected.one[0], "alpha 1-RDM");
  expect_equal(state.density_matrices->one[1], expected.one[1], "beta 1-RDM");
  expect_equal(state.density_matrices->two[0], expected.two[0], "alpha-alpha 2-RDM");
  expect_equal(state.density_matrices->two[1], expected.two[1], "beta-beta 2-RDM");
  expect_equal(state.density_matrices->two[2], expected.two[2], "alpha-beta 2-RDM");
  EXPECT_NEAR(contract(integrals, *state.density_matrices), state.energy, 1e-10);
}

KnownProblem::KnownProblem(Integrals integrals, Basis basis)
    : integrals(std::move(integrals)),
      basis(std::move(basis)),
      matrix(hamiltonian(this->integrals, this->basis)),
      energy(matrix.lowest_eigenvalue()) {}

void KnownProblem::expect_solved_by(const Result& result, double tolerance) const {
  expect_solved(matrix, result, {&energy, 1}, tolerance);
}

const KnownProblem& hard_problem() {
  static const KnownProblem problem(random_integrals({.orbitals = 10, .character = Character::correlated}),
                                    {connected_strings(10, 4, 60, 1), connected_strings(10, 3, 50, 2)});
  return problem;
}

}  // namespace sbd::test
