// The reference is held to closed forms and to laws that a wrong sign or factor would break.
#include "support/reference.h"

#include <gtest/gtest.h>

#include <cmath>
#include <map>
#include <numbers>

#include "support/problems.h"

namespace sbd::test {
namespace {

TEST(Reference, SolvesTheHubbardDimer) {
  const Vector levels = hamiltonian(hubbard_ring(2, 3), full_basis(2, 1, 1)).spectrum().values;
  const Vector expected = {-1, 0, 3, 4};  // U/2 - sqrt(U^2/4 + 4), the triplet, U, and U/2 + sqrt(U^2/4 + 4).
  for (std::size_t k = 0; k < expected.size(); ++k) EXPECT_NEAR(levels[k], expected[k], 1e-13);
}

TEST(Reference, FillsTheLevelsOfFreeFermions) {
  const auto level = [](int k) { return -2 * std::cos(2 * std::numbers::pi * k / 5); };
  EXPECT_NEAR(hamiltonian(hubbard_ring(5, 0), full_basis(5, 3, 2)).spectrum().values[0], 2 * level(0) + 3 * level(1),
              1e-12);
}

TEST(Reference, SpinMultipletsHaveTheirValuesAndCounts) {
  std::map<double, int> counts;
  for (const double value : spin_square(full_basis(4, 2, 2)).spectrum().values) ++counts[std::round(value * 1e9) / 1e9];
  EXPECT_EQ(counts, (std::map<double, int>{{0, 20}, {2, 15}, {6, 1}}));
}

// This ties the same-spin terms to the opposite-spin ones.
TEST(Reference, AMultipletHasOneEnergyForEveryProjection) {
  const Integrals integrals = random_integrals({.orbitals = 5, .character = Character::unstructured});
  const Spectrum mixed = hamiltonian(integrals, full_basis(5, 2, 2)).spectrum();
  const Matrix spin = spin_square(full_basis(5, 2, 2));
  Vector quintets;
  for (std::size_t k = 0; k < mixed.values.size(); ++k) {
    if (spin.residual(mixed.vectors[k], 6) < 1e-9) quintets.push_back(mixed.values[k]);
  }
  const Vector aligned = hamiltonian(integrals, full_basis(5, 0, 4)).spectrum().values;
  ASSERT_EQ(quintets.size(), aligned.size());
  for (std::size_t k = 0; k < aligned.size(); ++k) EXPECT_NEAR(quintets[k], aligned[k], 1e-12);
}

TEST(Reference, EnergiesDoNotDependOnOrbitalLabels) {
  const Integrals integrals = random_integrals({.orbitals = 6, .character = Character::unstructured});
  const StringList strings = connected_strings(6, 3, 9, 1);
  const std::array places = {64, 3, 31, 0, 63, 32};
  EXPECT_NEAR(hamiltonian(relabel(integrals, places, 65), Basis(relabel(strings, places, 65))).spectrum().values[0],
              hamiltonian(integrals, Basis(strings)).spectrum().values[0], 1e-12);
}

TEST(Reference, LanczosAndDensityMatricesAgreeWithTheDenseSpectrum) {
  for (const Orbitals kind : {Orbitals::restricted, Orbitals::unrestricted}) {
    const Integrals integrals = random_integrals({.orbitals = 6, .character = Character::correlated, .kind = kind});
    const Basis basis = random_determinants(full_basis(6, 3, 2), 0.7, 1);
    const Matrix matrix = hamiltonian(integrals, basis);
    const Spectrum spectrum = matrix.spectrum();
    EXPECT_LT(matrix.residual(spectrum.vectors[0], spectrum.values[0]), 1e-12);
    EXPECT_NEAR(matrix.lowest_eigenvalue(), spectrum.values[0], 1e-11);
    EXPECT_NEAR(contract(integrals, density_matrices(basis, spectrum.vectors[0])), spectrum.values[0], 1e-12);
  }
}

TEST(Reference, TheHiddenPointGroupSeparatesSectors) {
  const Basis basis = full_basis(6, 2, 2);
  const Matrix matrix = hamiltonian(random_integrals({.orbitals = 6, .irreps = 4}), basis);
  const auto irrep = [&](Index i) {
    return irrep_of(basis.alpha(), basis[i].alpha, 4) ^ irrep_of(basis.beta(), basis[i].beta, 4);
  };
  Vector symmetric(basis.size());
  for (Index i = 0; i < basis.size(); ++i) symmetric[i] = irrep(i) == 0 ? 1 : 0;
  const Vector image = matrix.apply(symmetric);
  for (Index i = 0; i < basis.size(); ++i) EXPECT_EQ(image[i] != 0, irrep(i) == 0);
}

}  // namespace
}  // namespace sbd::test
