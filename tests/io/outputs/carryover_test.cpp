// The edges of the carryover rules. tests/program/ compares whole selections with PySCF's states.

#include "sbd/methods/carryover.h"

#include <gtest/gtest.h>

#include "sbd/core/error.h"
#include "support/problems.h"

namespace sbd::test {
namespace {

using Words = std::vector<Word>;

/// Has the given weights and peaks for the strings of both spins.
State weighted_state(const StringList& strings, const std::vector<double>& weights) {
  State state;
  state.amplitudes = make_wavefunction(Basis(strings), std::vector<double>(strings.size() * strings.size()));
  state.string_weights = state.string_peaks = {weights, weights};
  return state;
}

TEST(Carryover, ThresholdsAreStrictAndTiesGoToTheSmallerString) {
  const State state = weighted_state(StringList::all(4, 1), {0.125, 0.5, 0.125, 0.25});
  const auto select = [&](const CarryoverRule& rule) { return carryover_strings(state, Spin::beta, rule); };
  EXPECT_EQ(select({CarryoverType::heaviest, 0, 0.25}).words, (Words{2, 8, 1}));
  EXPECT_EQ(select({CarryoverType::heaviest, 0, 0}).words, (Words{2, 8, 1, 4}));
  EXPECT_EQ(select({CarryoverType::heaviest, 0.7, 0}).truncated_weight, 0.25);
  EXPECT_EQ(select({CarryoverType::heaviest_and_singles, 0.2, 0}).words, Words{});
  EXPECT_EQ(select({CarryoverType::peaks_and_singles, 0, 0.5}).words, Words{});
  EXPECT_THROW(select({CarryoverType::heaviest, 1.5, 0}), InputError);
}

TEST(Carryover, SinglesCrossWordsAndLeaveTheBasis) {
  const State state = weighted_state(StringList(70, {0, 2}), {1});
  const Words singles = carryover_strings(state, Spin::alpha, {CarryoverType::peaks_and_singles}).words;
  EXPECT_TRUE(std::ranges::equal(singles, StringList::all(70, 1).words()));
}

TEST(Carryover, HeaviestDeterminantsAreFoundAcrossSlabs) {
  const Basis basis(scattered_strings(40, 4, 1500, 1));
  const Index last = basis.size() - 1;
  std::vector<double> amplitudes(basis.size(), 1e-4);
  amplitudes[7] = 0.5;
  amplitudes[last - 1] = 0.25;
  amplitudes[last] = -0.75;
  const auto state = make_wavefunction(basis, amplitudes);
  EXPECT_EQ(heaviest_determinants(*state, 2), (std::vector<Index>{7, last}));
  EXPECT_EQ(heaviest_determinants(*state, 4), (std::vector<Index>{0, 7, last - 1, last}));
  EXPECT_EQ(weight_above(*state, 0.0625), 0.8125);
}

}  // namespace
}  // namespace sbd::test
