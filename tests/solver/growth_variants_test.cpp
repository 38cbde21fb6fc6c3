// Growth with PT2, of products, closed under spin, and in natural orbitals.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "sbd/basis/subset.h"
#include "sbd/grow.h"
#include "sbd/methods/spin_completion.h"
#include "solver/harness.h"

namespace sbd::test {
namespace {

Basis first_of(const Basis& basis) { return subset(basis, std::array{Index{0}}); }
const Basis& final_basis(const Result& result) { return result.states.at(0).amplitudes->basis(); }

/// Whether S^2 leads nowhere else from a list.
bool is_closed(const Basis& full, const Basis& list) {
  Vector x(full.size());
  const std::vector<Index> inside = positions_in(full, list);
  for (const Index i : inside) x[i] = 1 + scrambled(i);
  Vector image = spin_square(full).apply(x);
  for (const Index i : inside) image[i] = 0;
  return dot(image, image) == 0;
}

TEST_P(EveryBackend, RanksReportEveryRoundAndExtrapolate) {
  options.pt2 = options.timings = true;
  options.roots = 2;
  const Integrals integrals = random_integrals({.orbitals = 8});
  const Basis full = full_basis(8, 3, 2);
  const std::vector<State> exact = solve(integrals, full).states;
  const Grown grown = grow(integrals, first_of(full), {.rule = {2e-3}}, options, world());
  ASSERT_LT(final_basis(grown).size(), full.size());
  ASSERT_GE(grown.rounds.size(), 2);
  EXPECT_EQ(grown.rounds.back().determinants, final_basis(grown).size());
  EXPECT_TRUE(std::ranges::is_sorted(grown.rounds, {}, &Round::determinants));
  const Result again = solve(integrals, final_basis(grown));
  for (int root = 0; root < 2; ++root) {
    EXPECT_EQ(grown.rounds.back().energies.at(root), grown.states[root].energy);
    EXPECT_NEAR(grown.rounds.back().pt2.at(root).correction, again.states[root].pt2->correction, 1e-7);
    EXPECT_NEAR(grown.extrapolations.at(root).energy, exact[root].energy, 2 * grown.extrapolations[root].uncertainty);
    EXPECT_LT(grown.extrapolations[root].uncertainty, grown.states[root].energy - exact[root].energy);
  }
  const auto rounds = std::ranges::find(grown.timings, "round/search", &Timing::name);
  ASSERT_NE(rounds, grown.timings.end());
  EXPECT_GE(rounds->calls + 1, std::ssize(grown.rounds));
}

TEST(SpinCompletion, AddsWhatSpinSquareReachesAndNothingElse) {
  const Basis full = full_basis(7, 4, 2);
  const Basis list = random_determinants(full, 0.02, 1);
  Vector reached(full.size());
  for (const Index i : positions_in(full, list)) reached[i] = 1;
  const Matrix square = spin_square(full);
  for (int step = 0; step < 3; ++step) reached = square.apply(reached);
  const Basis closed = spin_completed(list);
  EXPECT_TRUE(is_closed(full, closed));
  EXPECT_FALSE(is_closed(full, list));
  EXPECT_EQ(closed.size(), full.size() - std::ranges::count(reached, 0.0));
  EXPECT_THROW(spin_completed(list, closed.size() - 1), MemoryError);
}

TEST_P(EveryBackend, RanksGrowAListThatIsClosedUnderSpin) {
  const Integrals integrals = random_integrals({.orbitals = 8, .character = Character::correlated});
  const Basis full = full_basis(8, 3, 3);
  for (const Index most : {Index{300}, full.size()}) {
    const Grown grown = grow(integrals, first_of(full),
                             {.rule = {1e-2}, .max_determinants = most, .spin_complete = true}, options, world());
    const Basis& list = final_basis(grown);
    EXPECT_TRUE(list.size() <= most && list.size() > 280 && list.size() < full.size()) << list.size();
    EXPECT_TRUE(is_closed(full, list));
    EXPECT_NEAR(std::remainder(std::sqrt(grown.states[0].spin_square.value() + 0.25) - 0.5, 1), 0, 1e-8);
    KnownProblem(integrals, list).expect_solved_by(grown, options.tolerance);
  }
}

TEST_P(EveryBackend, RanksGrowAProductToFullCi) {
  options.roots = 2;
  for (const Orbitals kind : {Orbitals::restricted, Orbitals::unrestricted}) {
    for (const int beta : {2, 3}) {
      const Integrals integrals = random_integrals({6, beta, Character::correlated, kind, 4});
      const Basis full = full_basis(6, 3, beta);
      const Grown grown = grow(integrals, first_of(full), {.rule = {1e-8}, .product = true}, options, world());
      EXPECT_TRUE(final_basis(grown).is_product());
      const Vector exact = hamiltonian(integrals, full).spectrum().values;
      for (int root = 0; root < 2; ++root) EXPECT_NEAR(grown.states.at(root).energy, exact[root], 1e-9);
    }
  }
}

TEST_P(EveryBackend, RanksTradeBadStringsForThoseThatAreAsGoodAsTheHeaviest) {
  constexpr Index most = 25;
  const Integrals integrals = random_integrals({.orbitals = 9});
  for (const int beta : {3, 2}) {
    const Basis full = full_basis(9, 3, beta);
    const State exact = solve(integrals, full).states[0];
    const auto heaviest = [&](Spin spin) {
      const Vector& weights = exact.string_weights[static_cast<int>(spin)];
      return select_strings(full.strings(spin), [&](Index i) {
        return std::ranges::count_if(weights, [&](double w) { return w > weights[i]; }) < most;
      });
    };
    const double best = solve(integrals, {heaviest(Spin::alpha), heaviest(Spin::beta)}).energy();
    const Basis start(scattered_strings(9, 3, most, 1), scattered_strings(9, beta, most, 1));
    const Grown grown = grow(integrals, start, {.product = true, .max_strings = most}, options, world());
    EXPECT_EQ(final_basis(grown).alpha().size(), most);
    EXPECT_EQ(final_basis(grown).beta().size(), most);
    EXPECT_LT(grown.energy() - exact.energy, 1.1 * (best - exact.energy));
  }
}

TEST_P(EveryBackend, RanksGrowInNaturalOrbitals) {
  options.density_matrices = true;
  for (const Orbitals kind : {Orbitals::restricted, Orbitals::unrestricted}) {
    const Integrals integrals = random_integrals({6, 1, Character::correlated, kind, 2});
    const Basis full = full_basis(6, 3, 2);
    const Grown grown = grow(integrals, first_of(full), {.rule = {1e-10}, .natural_orbitals = true}, options, world());
    EXPECT_NEAR(grown.energy(), hamiltonian(integrals, full).lowest_eigenvalue(), 1e-9);
    const RotatedOrbitals& orbitals = grown.orbitals.value();
    expect_honest(hamiltonian(*orbitals.integrals, final_basis(grown)), grown);
    expect_honest(hamiltonian(rotated(integrals, orbitals.rotation), final_basis(grown)), grown);
    const auto& [alpha, beta] = grown.states[0].density_matrices.value().one;
    for (int pq = 0; pq < 36; ++pq) {
      if (pq % 7 == 0) continue;
      EXPECT_NEAR(kind == Orbitals::restricted ? alpha[pq] + beta[pq] : std::hypot(alpha[pq], beta[pq]), 0, 1e-5);
    }
  }
}

}  // namespace
}  // namespace sbd::test
