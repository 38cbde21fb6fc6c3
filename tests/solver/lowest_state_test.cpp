// Problems whose lowest state is easy to miss. Davidson's method never leaves the symmetry of its start.
#include <algorithm>
#include <cmath>
#include <set>

#include "solver/harness.h"

namespace sbd::test {
namespace {

/// Whether a start from the lowest determinant could never reach the lowest state.
bool is_trap(const Matrix& matrix, const Spectrum& spectrum) {
  const auto lowest = std::ranges::min_element(matrix.diagonal()) - matrix.diagonal().begin();
  return std::abs(spectrum.vectors[0][lowest]) < 1e-10;
}

/// Orbitals 1 to 4 are close in energy and have strong exchange, so that Hund's rule competes with pairing.
Integrals open_shell_atom(double spacing, int irreps) {
  Integrals integrals = random_integrals({.orbitals = 5, .irreps = irreps});
  for (int p = 1; p < 5; ++p) {
    integrals.set_one_electron(p, p, -3 + spacing * p);
    for (int q = 1; q <= p; ++q) integrals.set_two_electron(p, p, q, q, 0.5);
    for (int q = 1; q < p; ++q) integrals.set_two_electron(p, q, p, q, 0.12);
  }
  return integrals;
}

TEST_P(EveryPath, FollowsTheLowestStateFromHighToLowSpin) {
  const Basis basis = full_basis(5, 3, 3);
  for (const int irreps : {1, 4}) {
    int traps = 0;
    for (int step = 0; step < 10; ++step) {
      SCOPED_TRACE(testing::Message() << irreps << " irreps, step " << step);
      const Integrals integrals = open_shell_atom(0.012 * step, irreps);
      const Matrix matrix = hamiltonian(integrals, basis);
      traps += is_trap(matrix, matrix.spectrum()) ? 1 : 0;
      for (const bool symmetry : {true, false}) {
        options.symmetry = symmetry;
        expect_lowest(integrals, basis);
      }
    }
    EXPECT_GT(traps, 0);
  }
}

/// One alpha electron sits in orbital 6 or 7, which H never changes. In 7 it stirs the other electrons strongly, so
/// that this half of the space has high diagonal elements, and yet the lowest state, by `gap`.
struct HiddenState {
  explicit HiddenState(double gap) {
    const std::array places = {0, 1, 2, 3, 4, 5};
    const Integrals stirring = random_integrals({.orbitals = 6, .character = Character::unstructured});
    integrals = relabel(random_integrals({.orbitals = 6}), places, 8);
    for (int p = 0; p < 6; ++p) {
      for (int q = 0; q < p; ++q) integrals.set_two_electron(7, 7, p, q, stirring.one_electron()[pair_index(p, q)]);
    }
    const auto half = [&](Word orbital) {
      const StringList& alpha = basis.alpha();
      return Basis(select_strings(alpha, [&](Index i) { return alpha[i][0] >> orbital == 1; }), basis.beta());
    };
    const double decoy = hamiltonian(integrals, half(6)).lowest_eigenvalue();
    energy = decoy - gap;
    integrals.set_one_electron(7, 7, energy - hamiltonian(integrals, half(7)).lowest_eigenvalue());
  }

  static Basis make_basis() {
    const StringList all = StringList::all(8, 4);
    const StringList beta = StringList::all(8, 3);
    return {select_strings(all, [&](Index i) { return count_bits(all[i][0] >> 6) == 1; }),
            select_strings(beta, [&](Index i) { return beta[i][0] >> 6 == 0; })};
  }

  Integrals integrals{8};
  Basis basis = make_basis();
  double energy = 0;
};

TEST_P(EveryPath, FindsAStronglyCorrelatedStateBehindHighDeterminants) {
  for (const double gap : {0.1, 4e-4}) {
    const HiddenState hidden(gap);
    const Matrix matrix = hamiltonian(hidden.integrals, hidden.basis);
    for (const bool symmetry : {true, false}) {
      SCOPED_TRACE(testing::Message() << "gap " << gap << ", symmetry " << symmetry);
      options.symmetry = symmetry;
      expect_solved(matrix, solve(hidden.integrals, hidden.basis), {&hidden.energy, 1}, options.tolerance);
    }
  }
}

TEST_P(EveryBackend, NoSeedMissesTheHiddenStateByDefault) {
  if (world()->size() > 1) GTEST_SKIP() << "the start vectors do not depend on the ranks";
  const HiddenState hidden(4e-4);
  std::set<Index> products;
  for (const bool symmetry : {true, false}) {
    int misses = 0;
    Options defaults;
    defaults.backend = options.backend;
    defaults.symmetry = symmetry;
    for (defaults.seed = 0; defaults.seed < 200; ++defaults.seed) {
      const Result result = sbd::solve(hidden.integrals, hidden.basis, defaults);
      misses += std::abs(result.energy() - hidden.energy) > 1e-8 ? 1 : 0;
      products.insert(result.products);
    }
    EXPECT_EQ(misses, 0) << "symmetry " << symmetry;
  }
  EXPECT_GT(products.size(), 2) << "the seed makes no difference";
}

TEST_P(EveryPath, FindsTheLowestOfManyCloseSectors) {
  for (int seed = 1; seed <= 6; ++seed) {
    SCOPED_TRACE(seed);
    const Character character = seed % 2 == 0 ? Character::correlated : Character::unstructured;
    expect_lowest(random_integrals({.orbitals = 8, .seed = seed, .character = character, .irreps = 8}),
                  Basis(scattered_strings(8, 3, 33, seed)));
  }
}

// Translations and reflections of the ring are symmetries that no orbital label shows.
TEST_P(EveryPath, FindsTheLowestStateUnderPermutationSymmetry) {
  for (const double repulsion : {1.0, 12.0}) {
    expect_lowest(hubbard_ring(4, repulsion), full_basis(4, 2, 2));
    expect_lowest(hubbard_ring(6, repulsion), full_basis(6, 2, 2));
  }
}

// So few strings are linked that H falls into many blocks, with no symmetry to tell them apart.
TEST_P(EveryPath, FindsTheLowestOfDisconnectedBlocks) {
  static const Integrals integrals = random_integrals({.orbitals = 16, .character = Character::unstructured});
  for (int seed = 1; seed <= 6; ++seed) {
    SCOPED_TRACE(seed);
    expect_lowest(integrals, {scattered_strings(16, 5, 16, seed), scattered_strings(16, 4, 12, seed + 100)});
  }
}

TEST_P(EveryPath, NeedsNoHartreeFockString) {
  const StringList all = StringList::all(6, 3);
  expect_lowest(random_integrals({.orbitals = 6, .irreps = 2}),
                Basis(select_strings(all, [](Index i) { return i > 1; })));
}

TEST_P(EveryPath, AnExcitedEigenvectorAsHintChangesNothing) {
  const Basis basis = full_basis(6, 2, 2);
  for (const int irreps : {1, 4}) {
    const Integrals integrals = random_integrals({.orbitals = 6, .character = Character::correlated, .irreps = irreps});
    const Matrix matrix = hamiltonian(integrals, basis);
    const Spectrum spectrum = matrix.spectrum();
    for (const int root : {1, 2, 5, 224}) {
      SCOPED_TRACE(testing::Message() << irreps << " irreps, hint " << root);
      options.start = {make_wavefunction(basis, spectrum.vectors[root])};
      expect_solved(matrix, solve(integrals, basis), std::span(spectrum.values).first(1), options.tolerance);
    }
  }
}

TEST_P(EveryPath, ManyExcitedEigenvectorsAsHintsChangeNothing) {
  const Basis basis = full_basis(6, 2, 2);
  const Integrals integrals = random_integrals({.orbitals = 6, .character = Character::correlated});
  const Matrix matrix = hamiltonian(integrals, basis);
  const Spectrum spectrum = matrix.spectrum();
  options.symmetry = false;
  for (const int roots : {1, 2, 3}) {
    SCOPED_TRACE(roots);
    options.roots = roots;
    options.start.clear();
    for (int hint = roots; hint < roots + 4; ++hint)
      options.start.push_back(make_wavefunction(basis, spectrum.vectors[hint]));
    expect_solved(matrix, solve(integrals, basis), std::span(spectrum.values).first(roots), options.tolerance);
  }
}

TEST_P(EveryPath, AHintFromAnotherBasisIsMatchedByString) {
  const Integrals integrals = random_integrals({.orbitals = 8, .irreps = 2});
  const Basis basis(connected_strings(8, 3, 15, 1));
  const Basis overlapping(connected_strings(8, 3, 20, 2), connected_strings(8, 3, 9, 1));
  options.start = {solve(integrals, overlapping).states[0].amplitudes};
  expect_lowest(integrals, basis);

  const Basis disjoint(StringList(8, {0b11100000}));
  ASSERT_FALSE(basis.alpha().find(disjoint.alpha()[0]));
  options.start = {make_wavefunction(disjoint, {1})};
  expect_lowest(integrals, basis);
}

TEST_P(EveryBackend, AGoodHintSavesProducts) {
  const KnownProblem& problem = hard_problem();
  const Result cold = solve(problem.integrals, problem.basis);
  options.start = {cold.states[0].amplitudes};
  const Result warm = solve(problem.integrals, problem.basis);
  problem.expect_solved_by(warm, options.tolerance);
  EXPECT_LT(warm.products, cold.products);
}

}  // namespace
}  // namespace sbd::test
