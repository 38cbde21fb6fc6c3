// Point-group and spin-flip symmetry save work, and must otherwise be invisible.
#include <algorithm>
#include <cmath>
#include <set>

#include "solver/harness.h"

namespace sbd::test {
namespace {

TEST_P(EveryPath, SymmetryChangesNoResult) {
  for (const int irreps : {2, 4, 8}) {
    for (const Orbitals kind : {Orbitals::restricted, Orbitals::unrestricted}) {
      const Integrals integrals = random_integrals({8, irreps, Character::correlated, kind, irreps});
      const StringList strings = connected_strings(8, 3, 15, irreps);
      for (const bool symmetry : {true, false}) {
        SCOPED_TRACE(testing::Message() << irreps << " irreps, symmetry " << symmetry);
        options.symmetry = symmetry;
        expect_lowest(integrals, Basis(strings));
        expect_lowest(integrals, {strings, connected_strings(8, 4, 11, irreps)});
      }
    }
  }
}

TEST_P(EveryBackend, SymmetryIsFoundFromTheIntegralsAndSavesMemory) {
  const Integrals integrals = random_integrals({.orbitals = 10, .irreps = 4});
  const Basis basis = full_basis(10, 5, 4);
  const Plan with = plan(integrals, basis, options, 1);
  options.symmetry = false;
  const Plan without = plan(integrals, basis, options, 1);
  EXPECT_EQ(with.sectors, 4);
  EXPECT_EQ(without.sectors, 1);
  EXPECT_LT(with.vector_bytes, without.vector_bytes / 2);
}

TEST_P(EveryPath, NearSymmetryIsNotMistakenForSymmetry) {
  const Basis basis(connected_strings(7, 3, 14, 1));
  for (const double tolerance : {1e-6, 1e-9}) {
    for (int exponent = -14; exponent <= -4; exponent += 2) {
      SCOPED_TRACE(testing::Message() << "violation 1e" << exponent << ", tolerance " << tolerance);
      options.tolerance = tolerance;
      const Integrals integrals = random_integrals(
          {.orbitals = 7, .character = Character::correlated, .irreps = 4, .violation = std::pow(10.0, exponent)});
      const Matrix matrix = hamiltonian(integrals, basis);
      const Result result = solve(integrals, basis);
      // Integrals far below the tolerance may be dropped, so the reported residual need not count them.
      EXPECT_TRUE(result.converged());
      EXPECT_NEAR(result.energy(), matrix.spectrum().values[0], 1e-10);
      EXPECT_LE(matrix.residual(result.states[0].amplitudes->read_all(), result.energy()), 1.01 * tolerance);
    }
  }
}

TEST_P(EveryPath, OneIntegralIsEnoughToBreakASymmetry) {
  const Basis basis = full_basis(6, 2, 2);
  const Recipe recipe{.orbitals = 6, .character = Character::correlated, .irreps = 2};
  Integrals one_electron = random_integrals(recipe);
  one_electron.set_one_electron(0, 1, 1e-3);
  expect_lowest(one_electron, basis);

  Integrals two_electron = random_integrals(recipe);
  two_electron.set_two_electron(0, 1, 2, 3, 1e-3);
  expect_lowest(two_electron, basis);

  Integrals beta_only = random_integrals({.orbitals = 6, .kind = Orbitals::unrestricted, .irreps = 2});
  beta_only.set_two_electron(0, 0, 1, 2, 1e-3, SpinPair::alpha_beta);
  expect_lowest(beta_only, basis);
}

TEST_P(EveryPath, SectorsMayBeEmpty) {
  const Integrals integrals = random_integrals({.orbitals = 7, .character = Character::correlated, .irreps = 4});
  const StringList all = StringList::all(7, 3);
  const auto only = [&](const std::set<int>& irreps) {
    return select_strings(all, [&](Index i) { return irreps.contains(irrep_of(all, i, 4)); });
  };
  options.roots = 2;
  expect_lowest(integrals, Basis(only({2})));
  expect_lowest(integrals, {only({1}), only({3})});
  expect_lowest(integrals, {only({0, 3}), only({1})});
}

TEST_P(EveryPath, KeepsToTheSectorOfTheStartWhenAsked) {
  const Integrals integrals = random_integrals({.orbitals = 6, .character = Character::correlated, .irreps = 4});
  const Basis basis = full_basis(6, 3, 2);
  const Matrix matrix = hamiltonian(integrals, basis);
  const Spectrum spectrum = matrix.spectrum();
  const auto irrep = [&](const Vector& vector) {
    const Determinant peak =
        basis[std::ranges::max_element(vector, {}, [](double c) { return c * c; }) - vector.begin()];
    return irrep_of(basis.alpha(), peak.alpha, 4) ^ irrep_of(basis.beta(), peak.beta, 4);
  };

  options.sector = SectorChoice::start;
  std::set<std::string> names;
  for (int wanted = 0; wanted < 4; ++wanted) {
    SCOPED_TRACE(wanted);
    // Mostly the sector's highest state, with some of the lowest state of all.
    Vector start = *std::ranges::find(spectrum.vectors.rbegin(), spectrum.vectors.rend(), wanted, irrep);
    for (std::size_t i = 0; i < start.size(); ++i) start[i] += 0.3 * spectrum.vectors[0][i];
    options.start = {make_wavefunction(basis, start)};
    const Result result = solve(integrals, basis);
    const auto root = std::ranges::find(spectrum.vectors, wanted, irrep) - spectrum.vectors.begin();
    expect_solved(matrix, result, {&spectrum.values[root], 1}, options.tolerance);
    names.insert(result.states[0].sector);
  }
  EXPECT_EQ(names.size(), 4);
}

}  // namespace
}  // namespace sbd::test
