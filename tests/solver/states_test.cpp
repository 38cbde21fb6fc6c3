// Several roots, and states of a chosen spin.
#include <algorithm>
#include <cmath>

#include "solver/harness.h"

namespace sbd::test {
namespace {

TEST_P(EveryPath, FindsTheLowestRootsOverAllSectors) {
  for (const int irreps : {1, 4}) {
    const Integrals integrals = random_integrals({.orbitals = 7, .character = Character::correlated, .irreps = irreps});
    for (const int roots : {2, 7}) {
      SCOPED_TRACE(testing::Message() << irreps << " irreps, " << roots << " roots");
      options.roots = roots;
      expect_lowest(integrals, Basis(connected_strings(7, 3, 17, 1)));
      expect_lowest(integrals, {connected_strings(7, 3, 17, 1), connected_strings(7, 2, 13, 2)});
    }
  }
}

TEST_P(EveryPath, FindsEveryMemberOfADegenerateLevel) {
  const Basis basis = full_basis(6, 2, 1);
  for (const double repulsion : {0.0, 4.0}) {
    const Vector levels = hamiltonian(hubbard_ring(6, repulsion), basis).spectrum().values;
    ASSERT_NEAR(levels[0], levels[1], 1e-12);
    for (const int roots : {1, 2, 5}) {
      SCOPED_TRACE(testing::Message() << "repulsion " << repulsion << ", " << roots << " roots");
      options.roots = roots;
      expect_lowest(hubbard_ring(6, repulsion), basis);
    }
  }
}

TEST_P(EveryPath, FindsTheWholeSpectrumOfASmallBasis) {
  options.roots = 9;
  expect_lowest(random_integrals({.orbitals = 3, .irreps = 2}), full_basis(3, 1, 1));
}

/// The energies of the `count` lowest states with a given S(S+1), in a basis that is closed under spin.
Vector energies_with_spin(const Spectrum& spectrum, const Matrix& spin, double target, int count) {
  Vector energies;
  for (std::size_t k = 0; k < spectrum.values.size() && std::ssize(energies) < count; ++k) {
    if (std::abs(spin.expectation(spectrum.vectors[k]) - target) < 1e-6) energies.push_back(spectrum.values[k]);
  }
  return energies;
}

TEST_P(EveryPath, FindsTheLowestStatesOfEachSpin) {
  const Integrals integrals = random_integrals({.orbitals = 6, .irreps = 2});
  for (const auto& [alpha, targets] : {std::pair{2, Vector{0, 2, 6}}, {3, Vector{0.75, 3.75, 8.75}}}) {
    const Basis basis = full_basis(6, alpha, 2);
    const Matrix matrix = hamiltonian(integrals, basis);
    const Spectrum spectrum = matrix.spectrum();
    options.roots = alpha - 1;
    for (const double target : targets) {
      SCOPED_TRACE(target);
      options.spin_square = target;
      const Result result = solve(integrals, basis);
      EXPECT_TRUE(result.converged() && result.spin_target_met);
      const Vector energies = energies_with_spin(spectrum, spin_square(basis), target, options.roots);
      ASSERT_EQ(result.states.size(), energies.size());
      for (std::size_t root = 0; root < energies.size(); ++root) {
        EXPECT_NEAR(result.states[root].energy, energies[root], 1e-9);
        EXPECT_NEAR(result.states[root].spin_square.value_or(-1), target, 1e-6);
      }
    }
  }
}

TEST_P(EveryPath, ASpinPenaltyIsNotPartOfTheEnergy) {
  const Integrals integrals = random_integrals({.orbitals = 7, .character = Character::correlated});
  const Basis basis(connected_strings(7, 3, 14, 1), connected_strings(7, 3, 12, 2));
  for (const double target : {0.0, 2.0}) {
    options.spin_square = target;
    const State state = solve(integrals, basis).states.at(0);
    EXPECT_NEAR(state.energy, hamiltonian(integrals, basis).expectation(state.amplitudes->read_all()), 1e-10);
    EXPECT_NEAR(state.spin_square.value_or(-1), target, 0.1);
    expect_observables(integrals, basis, state);
  }
}

TEST_P(EveryBackend, ARootOfASpinTargetDoesNotDependOnThoseAboveIt) {
  int strengthened = 0;
  options.callbacks.on_note = [&](std::string_view note) { strengthened += note.starts_with("S^2 of root 0") ? 0 : 1; };
  for (int seed = 1; seed <= 2; ++seed) {
    const Integrals integrals = random_integrals({.orbitals = 7, .seed = seed, .irreps = 2});
    const Basis basis(connected_strings(7, 3, 22, seed));
    const Matrix matrix = hamiltonian(integrals, basis);
    for (const double target : {0.0, 2.0}) {
      SCOPED_TRACE(testing::Message() << "seed " << seed << ", target " << target);
      options.spin_square = target;
      options.roots = 4;
      const Result most = solve(integrals, basis);
      std::vector<Vector> earlier;
      for (const State& state : most.states) {
        const Vector amplitudes = state.amplitudes->read_all();
        EXPECT_NEAR(state.energy, matrix.expectation(amplitudes), 1e-10);
        for (const Vector& other : earlier) EXPECT_NEAR(dot(amplitudes, other), 0, 1e-8);
        earlier.push_back(amplitudes);
      }
      for (options.roots = 1; options.roots < 4; options.roots += 2) {
        for (const State& state : solve(integrals, basis).states) {
          const auto is_same = [&](const State& other) { return std::abs(other.energy - state.energy) < 1e-6; };
          EXPECT_TRUE(std::ranges::any_of(most.states, is_same)) << options.roots << " roots, " << state.energy;
        }
      }
    }
  }
  EXPECT_GT(strengthened, 0) << "no higher root needed a stronger penalty than the first";
}

TEST_P(EveryBackend, AFarSpinIsReachedInAClosedBasis) {
  Integrals integrals = random_integrals({.orbitals = 4});
  integrals.set_one_electron(0, 0, -2000);  // A quintet must take an electron from this core.
  const Basis basis = full_basis(4, 2, 2);
  options.spin_square = 6;
  const Result result = solve(integrals, basis);
  EXPECT_TRUE(result.converged() && result.spin_target_met);
  EXPECT_NEAR(result.energy(), hamiltonian(integrals, full_basis(4, 4, 0)).lowest_eigenvalue(), 1e-9);
}

TEST_P(EveryPath, SaysWhenTheSpinIsOutOfReach) {
  const Integrals integrals = random_integrals({.orbitals = 6});
  // No orbital is in both lists, so every state is half singlet and half triplet.
  const Basis basis(StringList(6, {0b000001, 0b000010, 0b000100}), StringList(6, {0b001000, 0b010000, 0b100000}));
  options.spin_square = 0;
  const Result result = solve(integrals, basis);
  EXPECT_FALSE(result.spin_target_met);
  EXPECT_NEAR(result.states[0].spin_square.value_or(-1), 1, 1e-10);
  EXPECT_NEAR(result.energy(), hamiltonian(integrals, basis).lowest_eigenvalue(), 1e-10);
}

TEST_P(EveryBackend, RefusesASpinTargetForUnrestrictedIntegrals) {
  options.spin_square = 0;
  const Integrals integrals = random_integrals({.orbitals = 4, .kind = Orbitals::unrestricted});
  EXPECT_THROW(static_cast<void>(solve(integrals, full_basis(4, 2, 2))), InputError);
}

}  // namespace
}  // namespace sbd::test
