#include <algorithm>
#include <limits>

#include "methods/selection/configurations.h"
#include "methods/selection/growth_rule.h"
#include "methods/selection/needs.h"

namespace sbd {
namespace {

class ListRule final : public GrowthRule {
 public:
  ListRule(Selector& selector, const Growth& growth) : selector_(selector), growth_(growth) {}

  [[nodiscard]] Index size(const Basis& basis) const override { return basis.size(); }
  [[nodiscard]] Index most() const override { return growth_.max_determinants; }
  [[nodiscard]] Index most_in_trial() const override {
    return std::min(most(), std::numeric_limits<Index>::max() / 4) * 2;
  }

  [[nodiscard]] Basis joined(const Basis& basis, const Starts& states) override {
    std::vector<Basis> lists{basis};
    for (const auto& state : states) lists.push_back(state->basis());
    const Basis& largest = *std::ranges::max_element(lists, {}, &Basis::size);
    Basis list = united(selector_.light_workplace(largest, 0).team, lists);
    if (!growth_.spin_complete) return list;
    const Index longest = selector_.longest_expansion(list.size(), 0);
    return spin_completed(selector_.light_workplace(list, 0).team, list, longest);
  }

  [[nodiscard]] Enlarged enlarged(const Result& result, double cutoff) override {
    const Basis& list = basis_of(result);
    const Index held = held_bytes(result);
    const Index longest = selector_.longest_expansion(list.size(), held);
    const Index size = std::min(most_in_trial(), longest);
    if (!growth_.spin_complete) {
      Basis longer = selector_.enlarge(result.states, cutoff, size, held);
      const bool fills_memory = longer.size() == longest && longest <= most();
      return {std::move(longer), fills_memory};
    }
    Enlarged closed{list};
    selector_.with_children(
        result.states, cutoff, std::max<Index>(size - list.size(), 1), held, [&](const Team& team, ScoredKeys keys) {
          square_values(team.device(), keys);
          append(team, keys, indispensable(team, list));
          Configurations configurations(team, list, std::move(keys));
          closed = {configurations.closed_list(size).value(),
                    configurations.determinants() > static_cast<double>(longest) && longest <= most()};
        });
    return closed;
  }

  [[nodiscard]] Basis most_needed(const Result& result, Index size) override {
    const Phase phase("trim");
    const Basis& list = basis_of(result);
    const Workplace place = selector_.workplace(list, held_bytes(result));
    ScoredKeys keys = needs_of(place, result.states);
    if (growth_.spin_complete)
      return Configurations(place.team, list, std::move(keys)).closed_list(size).value_or(list);
    keep_best(place.team, list.orbitals(), keys, size);
    return make_list(place.team, list, std::move(keys.words));
  }

 private:
  Selector& selector_;
  const Growth& growth_;
};

}  // namespace

std::unique_ptr<GrowthRule> make_list_rule(Selector& selector, const Growth& growth) {
  return std::make_unique<ListRule>(selector, growth);
}

}  // namespace sbd
