#include "fastsbd/carryover.h"

#include <fmt/core.h>

#include <set>

namespace sbd::program {
namespace {

/// What decides how much is kept.
enum class Bound : std::uint8_t { ratio, dropped_weight, peak, truncation };

Bound bound_of(const CarryoverRule& rule, bool product) {
  if (!product) return expands(rule) ? Bound::truncation : Bound::ratio;
  if (rule.type == CarryoverType::peaks_and_singles) return Bound::peak;
  return rule.ratio == 0 ? Bound::dropped_weight : Bound::ratio;
}

}  // namespace

Carryover select_carryover(const Command& command, const Integrals& integrals, const State& state,
                           const std::shared_ptr<const Communicator>& communicator) {
  const CarryoverRule& rule = command.carryover;
  const Basis& basis = state.amplitudes->basis();
  Carryover carryover;
  if (basis.is_product()) {
    communicator->run_together([&] {
      carryover.strings = {carryover_strings(state, Spin::alpha, rule), carryover_strings(state, Spin::beta, rule)};
    });
    if (rule.type == CarryoverType::peaks_and_singles) {
      carryover.peak_weight = weight_above(*state.amplitudes, rule.threshold);
    }
  } else if (expands(rule)) {
    const std::optional<Basis> expanded =
        HeatBath(integrals, command.growth.rule, communicator, command.options).expand(state);
    carryover.determinants.emplace(expanded.value_or(basis),
                                   expanded ? std::nullopt : std::optional(std::span<const Index>()), *communicator);
  } else {
    const double count = rule.type == CarryoverType::none ? 0 : rule.ratio * static_cast<double>(basis.size());
    const std::vector<Index> heaviest = heaviest_determinants(*state.amplitudes, static_cast<Index>(count));
    carryover.determinants.emplace(basis, heaviest, *communicator);
  }
  return carryover;
}

std::vector<Word> strings_of_both_spins(const Carryover& carryover, const CarryoverRule& rule, int orbitals) {
  const int width = words_for(orbitals);
  std::vector<Word> both;
  std::set<std::vector<Word>> seen;
  for (const CarryoverStrings& strings : carryover.strings) {
    for (auto string = strings.words.begin(); string != strings.words.end(); string += width) {
      if (seen.emplace(string, string + width).second) both.insert(both.end(), string, string + width);
    }
  }
  if (!expands(rule) || both.empty()) return both;
  const StringList ascending(orbitals, std::move(both));
  return {ascending.words().begin(), ascending.words().end()};
}

std::string selecting_flag(const Command& command, bool product) {
  const CarryoverRule& rule = command.carryover;
  const Bound bound = bound_of(rule, product);
  if (bound == Bound::ratio) return fmt::format("--carryover_ratio {}", rule.ratio);
  if (bound == Bound::truncation) return fmt::format("--heatbath_truncation {}", command.growth.rule.truncation);
  return fmt::format("--carryover_threshold {}", rule.threshold);
}

bool is_bound_to_be_empty(const Command& command, bool product, Index candidates) {
  const CarryoverRule& rule = command.carryover;
  const Bound bound = bound_of(rule, product);
  if (bound == Bound::ratio) return rule.ratio * static_cast<double>(candidates) < 1;
  if (bound == Bound::truncation) return command.growth.rule.truncation >= 1;
  return bound == Bound::peak ? rule.threshold >= 1 : rule.threshold > 1;
}

}  // namespace sbd::program
