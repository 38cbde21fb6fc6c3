// PT2 and the outside variance, against the reference's Hamiltonian over the full space.
#include "methods/pt2/pt2.h"

#include <algorithm>
#include <cmath>
#include <random>

#include "sbd/basis/subset.h"
#include "solver/harness.h"

namespace sbd::test {
namespace {

class FullSpace {
 public:
  FullSpace(Integrals integrals, int alpha, int beta)
      : integrals(std::move(integrals)),
        basis(full_basis(this->integrals.orbitals(), alpha, beta)),
        matrix_(hamiltonian(this->integrals, basis)) {}

  /// Per determinant of the full space, its term of the correction, and the sums.
  [[nodiscard]] std::pair<Vector, Pt2> terms(const State& state) const {
    const std::vector<Index> inside = positions_in(basis, state.amplitudes->basis());
    Vector c(basis.size());
    for (std::size_t k = 0; const double amplitude : state.amplitudes->read_all()) c[inside[k++]] = amplitude;
    Vector r = matrix_.apply(c);
    for (const Index i : inside) r[i] = 0;
    Pt2 sums{.variance = dot(r, r)};
    for (Index i = 0; i < basis.size(); ++i)
      sums.correction += r[i] = r[i] == 0 ? 0 : r[i] * r[i] / (state.energy - matrix_.diagonal()[i]);
    return {r, sums};
  }

  void expect_exact(const Result& result) const {
    for (const State& state : result.states) {
      const Pt2 expected = terms(state).second;
      ASSERT_TRUE(state.pt2.has_value());
      EXPECT_NEAR(state.pt2->correction, expected.correction, 1e-10 * std::max(1.0, std::pow(expected.correction, 2)));
      EXPECT_NEAR(state.pt2->variance, expected.variance, 1e-10);
      EXPECT_EQ(state.pt2->error, 0);
    }
  }

  Integrals integrals;
  Basis basis;

 private:
  Matrix matrix_;
};

std::vector<Basis> parts_of(const Basis& full, int seed) {
  const int orbitals = full.orbitals();
  const StringList alpha = connected_strings(orbitals, full.alpha().electrons(), 19, seed);
  const StringList beta = scattered_strings(orbitals, full.beta().electrons(), 6, seed);
  std::vector<Basis> parts{{alpha, beta}, random_determinants(full, 0.05, seed)};
  if (alpha.electrons() == beta.electrons()) parts.emplace_back(alpha);
  return parts;
}

TEST_P(EveryBackend, RanksSumPt2OfProductsAndListsExactly) {
  options.pt2 = true;
  options.pt2_error = 0;
  options.roots = 3;
  int seed = 0;
  for (const Orbitals kind : {Orbitals::restricted, Orbitals::unrestricted}) {
    for (const auto [irreps, alpha, beta] : {std::array{1, 3, 3}, {4, 3, 3}, {2, 4, 2}, {8, 2, 3}}) {
      const FullSpace full(random_integrals({8, ++seed, Character::molecular, kind, irreps}), alpha, beta);
      for (const Basis& basis : parts_of(full.basis, seed)) {
        SCOPED_TRACE(testing::Message() << "seed " << seed << ", " << basis.size() << " determinants");
        full.expect_exact(solve(full.integrals, basis));
      }
    }
  }
}

TEST_P(EveryBackend, Pt2TakesEmptyAndFullSpinsAndWideStrings) {
  options.pt2 = true;
  for (const auto [alpha, beta] : {std::array{2, 0}, {0, 3}, {5, 2}, {1, 1}}) {
    const FullSpace full(random_integrals({.orbitals = 5}), alpha, beta);
    const auto few = [](const StringList& strings) {
      return select_strings(strings, [](Index i) { return i % 3 == 0; });
    };
    const Basis product(few(full.basis.alpha()), few(full.basis.beta()));
    const Result narrow = solve(full.integrals, product);
    full.expect_exact(narrow);
    EXPECT_EQ(solve(full.integrals, full.basis).states[0].pt2->variance, 0);

    const std::array places = {64, 0, 62, 63, 31};
    const Integrals integrals = relabel(full.integrals, places, 65);
    const Basis wide(relabel(product.alpha(), places, 65), relabel(product.beta(), places, 65));
    for (const Basis& basis : {wide, random_determinants(wide, 1, 1)}) {
      if (alpha + beta != 7 && world()->size() > 1) continue;  // These integrals take long to copy.
      EXPECT_NEAR(solve(integrals, basis).states[0].pt2->correction, narrow.states[0].pt2->correction, 1e-9);
    }
  }
}

TEST_P(EveryBackend, RanksEvaluateAnyVectorWithoutSolving) {
  options.pt2 = true;
  options.density_matrices = true;
  const FullSpace full(random_integrals({.orbitals = 7, .irreps = 2}), 3, 3);
  std::mt19937 random(1);
  for (const Basis& basis : parts_of(full.basis, 1)) {
    const Result solved = solve(full.integrals, basis);
    const Result again =
        evaluate(full.integrals, std::array{make_wavefunction(basis, solved.states[0].amplitudes->read_all())}, options,
                 world());
    EXPECT_TRUE(again.converged());
    EXPECT_EQ(again.products, 1);
    EXPECT_EQ(again.states.at(0).sector, solved.states[0].sector);
    EXPECT_NEAR(again.states[0].pt2->correction, solved.states[0].pt2->correction, 1e-12);

    Vector noise(basis.size());
    for (double& amplitude : noise) amplitude = std::normal_distribution()(random);
    const Result noisy = evaluate(full.integrals, std::array{make_wavefunction(basis, noise)}, options, world());
    EXPECT_EQ(noisy.stop, Stop::product_limit);
    expect_honest(hamiltonian(full.integrals, basis), noisy);
    expect_observables(full.integrals, basis, noisy.states[0]);
    full.expect_exact(noisy);
    EXPECT_THROW(evaluate(full.integrals, std::array{make_wavefunction(basis, Vector(basis.size()))}, options, world()),
                 InputError);
  }
}

TEST_P(EveryBackend, RanksNameTheWorstIntruder) {
  options.pt2 = true;
  const FullSpace full(random_integrals({.orbitals = 6}), 3, 2);
  const auto without_first = [](const StringList& strings) {
    return select_strings(strings, [](Index i) { return i > 0; });
  };
  const Basis product(without_first(full.basis.alpha()), full.basis.beta());
  for (const Basis& basis : {product, random_determinants(product, 1, 1)}) {
    const State state = solve(full.integrals, basis).states[0];
    ASSERT_TRUE(state.pt2->intruder.has_value());
    const Vector terms = full.terms(state).first;
    const Index worst = std::ranges::max_element(terms, {}, [](double term) { return std::abs(term); }) - terms.begin();
    EXPECT_EQ(state.pt2->intruder->alpha, to_text(full.basis.alpha()[full.basis[worst].alpha], 6));
    EXPECT_EQ(state.pt2->intruder->beta, to_text(full.basis.beta()[full.basis[worst].beta], 6));
    EXPECT_LT(state.pt2->intruder->gap, 0.02);
    EXPECT_NEAR(state.pt2->intruder->term, terms[worst], 1e-10);
  }
  EXPECT_FALSE(solve(full.integrals, subset(full.basis, std::array{Index{0}})).states[0].pt2->intruder.has_value());
}

TEST_P(EveryBackend, RanksKeepPt2WithinTheMemoryOrLeaveItOut) {
  options.pt2 = true;
  options.pt2_error = 0;
  const Integrals integrals = random_integrals({.orbitals = 14});
  const Basis product(connected_strings(14, 4, 30, 1), connected_strings(14, 4, 20, 2));
  for (const Basis& basis : {product, random_determinants(product, 0.3, 1)}) {
    options.max_memory = 0;
    const Result free = solve(integrals, basis);
    options.max_memory = 4'000'000;
    const Result tight = solve(integrals, basis);
    ASSERT_TRUE(tight.states[0].pt2.has_value());
    EXPECT_NEAR(tight.states[0].pt2->correction, free.states[0].pt2->correction, 1e-8);
    EXPECT_LE(tight.counters.peak_bytes, options.max_memory);

    options.max_memory = free.plan.total_bytes();
    const Result too_tight = solve(integrals, basis);
    EXPECT_NEAR(too_tight.energy(), free.energy(), 1e-10);
    EXPECT_EQ(too_tight.stop, too_tight.states[0].pt2 ? Stop::converged : Stop::memory_limit);
  }
}

TEST_P(EveryBackend, RanksSaveBeforePt2AndCanStopIt) {
  options.pt2 = true;
  const Integrals integrals = random_integrals({.orbitals = 7});
  for (const Basis& basis : parts_of(full_basis(7, 3, 2), 1)) {
    bool is_saved = false;
    options.callbacks.on_checkpoint = [&](const std::vector<State>& /*states*/) { is_saved = true; };
    options.callbacks.should_stop = [&] { return is_saved && world()->rank() == world()->size() - 1; };
    const Result result = solve(integrals, basis);
    EXPECT_EQ(result.stop, Stop::requested);
    EXPECT_FALSE(result.states.at(0).pt2.has_value());
    EXPECT_LE(result.states[0].residual, options.tolerance);
  }
}

// Of 100 normal errors, 88 to 100 lie within two standard errors, and 54 to 82 within one, in all but 0.3% of cases.
TEST_P(EveryBackend, SampledPt2HasHonestErrorBars) {
  if (world()->size() > 1) GTEST_SKIP() << "another test shows that ranks draw the same samples";
  const Integrals integrals = random_integrals({.orbitals = 16, .irreps = 2});
  const Basis product(connected_strings(16, 4, 100, 1));
  Session session(std::make_shared<SharedIntegrals>(borrowed(integrals)), world());
  for (const Basis& basis : {product, random_determinants(product, 0.2, 1)}) {
    options.pt2 = true;
    options.pt2_error = 0;
    Result result = solve(integrals, basis);
    const Pt2 exact = result.states[0].pt2.value();
    ASSERT_FALSE(exact.intruder.has_value());
    options.pt2_error = std::abs(exact.correction) / 100;
    std::array<int, 3> within{};
    double mean = 0;
    for (options.seed = 0; options.seed < 100; ++options.seed) {
      compute_pt2(session, result, options, {}, true);
      const Pt2& sampled = result.states[0].pt2.value();
      ASSERT_GT(sampled.error, 0);
      ASSERT_LE(sampled.error, options.pt2_error);
      const double deviation = (sampled.correction - exact.correction) / sampled.error;
      within[0] += std::abs(deviation) < 1 ? 1 : 0;
      within[1] += std::abs(deviation) < 2 ? 1 : 0;
      within[2] += std::abs(sampled.variance - exact.variance) < 2 * sampled.variance_error ? 1 : 0;
      mean += deviation / 100;
    }
    RecordProperty(basis.is_product() ? "product_within_two" : "list_within_two", within[1]);
    EXPECT_TRUE(within[0] >= 54 && within[0] <= 82) << within[0];
    EXPECT_GE(within[1], 88);
    EXPECT_GE(within[2], 88);
    EXPECT_LT(std::abs(mean), 0.35);
  }
}

TEST_P(EveryBackend, RanksDrawTheSameSamplesAsOneCpu) {
  const Integrals integrals = random_integrals({14, 1, Character::molecular, Orbitals::unrestricted});
  const Basis product(connected_strings(14, 4, 30, 1), connected_strings(14, 3, 20, 2));
  options.pt2_error = 1e-3;
  options.roots = 2;
  Options alone = options;
  alone.backend = Backend::cpu;
  for (const Basis& basis : {product, random_determinants(product, 0.9, 1)}) {
    Result result = sbd::solve(integrals, basis, alone);
    Result shared = result;
    Session one(std::make_shared<SharedIntegrals>(borrowed(integrals)), serial_communicator());
    Session all(one.integrals(), world());
    compute_pt2(one, result, alone, {}, true);
    compute_pt2(all, shared, options, {}, true);
    EXPECT_GT(result.states[0].pt2->error, 0);
    for (int root = 0; root < 2; ++root)
      EXPECT_NEAR(shared.states[root].pt2->correction, result.states[root].pt2->correction, 1e-9);
  }
}

}  // namespace
}  // namespace sbd::test
