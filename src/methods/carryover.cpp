#include "sbd/methods/carryover.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>

#include "sbd/core/error.h"

namespace sbd {
namespace {

std::vector<Index> heaviest_strings(std::span<const double> weights, const CarryoverRule& rule) {
  std::vector<Index> order(weights.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater{}, [&](Index i) { return weights[i]; });
  auto count = static_cast<std::size_t>(rule.ratio * static_cast<double>(order.size()));
  if (rule.ratio == 0) {
    for (double kept = 0; count < order.size() && kept <= 1 - rule.threshold; ++count) kept += weights[order[count]];
  }
  order.resize(count);
  return order;
}

std::vector<Index> strings_above(std::span<const double> peaks, double threshold) {
  std::vector<Index> selected;
  for (Index i = 0; i < std::ssize(peaks); ++i) {
    if (peaks[i] > threshold) selected.push_back(i);
  }
  return selected;
}

/// The strings and all their single excitations, ascending and distinct.
std::vector<Word> with_singles(const std::vector<Word>& parents, int orbitals) {
  if (parents.empty()) return {};
  const int width = words_for(orbitals);
  std::vector<Word> words = parents;
  for (auto parent = parents.begin(); parent != parents.end(); parent += width) {
    for (int hole = 0; hole < orbitals; ++hole) {
      if (!is_occupied(&*parent, hole)) continue;
      for (int particle = 0; particle < orbitals; ++particle) {
        if (is_occupied(&*parent, particle)) continue;
        Word* single = &*words.insert(words.end(), parent, parent + width);
        flip_orbital(single, hole);
        flip_orbital(single, particle);
      }
    }
  }
  const StringList sorted(orbitals, std::move(words));
  return {sorted.words().begin(), sorted.words().end()};
}

}  // namespace

CarryoverStrings carryover_strings(const State& state, Spin spin, const CarryoverRule& rule) {
  if (rule.ratio < 0 || rule.ratio > 1 || std::isnan(rule.ratio)) {
    throw InputError(fmt::format("the carryover ratio is {}; it must be from 0 to 1", rule.ratio));
  }
  if (rule.type == CarryoverType::none) return {{}, 1};
  const StringList& strings = state.amplitudes->basis().strings(spin);
  const std::vector<double>& weights = state.string_weights[static_cast<int>(spin)];
  const std::vector<Index> selected = rule.type == CarryoverType::peaks_and_singles
                                          ? strings_above(state.string_peaks[static_cast<int>(spin)], rule.threshold)
                                          : heaviest_strings(weights, rule);
  CarryoverStrings carryover;
  double kept = 0;
  for (const Index i : selected) {
    std::ranges::copy(strings[i], std::back_inserter(carryover.words));
    kept += weights[i];
  }
  carryover.truncated_weight = std::max(1 - kept, 0.0);
  if (rule.type != CarryoverType::heaviest) carryover.words = with_singles(carryover.words, strings.orbitals());
  return carryover;
}

std::vector<Index> heaviest_determinants(const Wavefunction& state, Index count) {
  if (count <= 0) return {};
  std::vector<std::pair<double, Index>> candidates;  // (-|c|, position), so that the best compare least.
  double entry_bar = -1;                             // What a later |c| must exceed.
  const auto prune = [&] {
    if (std::ssize(candidates) <= count) return;
    std::nth_element(candidates.begin(), candidates.begin() + count - 1, candidates.end());
    candidates.resize(count);
    entry_bar = -candidates.back().first;
  };
  state.for_each_slab([&](Index first, std::span<const double> slab) {
    for (Index i = 0; i < std::ssize(slab); ++i) {
      if (std::abs(slab[i]) > entry_bar) candidates.emplace_back(-std::abs(slab[i]), first + i);
    }
    if (std::ssize(candidates) / 2 > count) prune();
  });
  prune();

  std::vector<Index> positions(candidates.size());
  std::ranges::transform(candidates, positions.begin(), &std::pair<double, Index>::second);
  std::ranges::sort(positions);
  return positions;
}

double weight_above(const Wavefunction& state, double threshold) {
  double weight = 0;
  state.for_each_slab([&](Index /*first*/, std::span<const double> slab) {
    for (const double c : slab) weight += c * c > threshold ? c * c : 0;
  });
  return weight;
}

}  // namespace sbd
