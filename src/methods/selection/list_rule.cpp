#include <cmath>
#include <limits>

#include "methods/selection/growth_rule.h"
#include "methods/selection/lists.h"
#include "methods/selection/spin_partners.h"
#include "sbd/basis/subset.h"
#include "sbd/methods/carryover.h"
#include "sbd/methods/spin_completion.h"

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
    const Basis list = united(lists);
    return growth_.spin_complete ? spin_completed(list, selector_.longest_expansion(list.size(), 0)) : list;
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
    Configurations configurations(list.orbitals());
    for (Index i = 0; i < list.size(); ++i)
      configurations.add(key_of(list, i).data(), std::numeric_limits<double>::infinity());
    selector_.with_children(result.states, cutoff, std::max<Index>(size - list.size(), 1), held,
                            [&](Device& device, const Children& children) {
                              const std::vector<Word> words = download(device, children.words);
                              for (Index k = 0; const double value : download(device, children.values))
                                configurations.add(&words[k++ * key_width(list.orbitals())], value * value);
                            });
    const Phase phase("spin partners");
    return {configurations.closed_list(size).value(),
            configurations.determinants() > static_cast<double>(longest) && longest <= most()};
  }

  /// Dropping D costs a state about c_D^2 (H_DD - E).
  [[nodiscard]] Basis most_needed(const Result& result, Index size) override {
    const Phase phase("trim");
    const Basis& list = basis_of(result);
    const Integrals& integrals = selector_.integrals();
    std::vector<double> diagonal(list.size());
#pragma omp parallel for
    for (Index i = 0; i < list.size(); ++i) {
      const Key key = key_of(list, i);
      const auto [alpha, beta] = strings_of(key.data(), list.orbitals());
      diagonal[i] = integrals.constant() + view_of(integrals).diagonal(alpha, beta);
    }
    std::vector<double> costs(list.size());
    for (const State& state : result.states) {
      state.amplitudes->for_each_slab([&](Index first, std::span<const double> slab) {
        for (Index k = 0; k < std::ssize(slab); ++k) {
          costs[first + k] +=
              slab[k] * slab[k] * std::hypot(diagonal[first + k] - state.energy, 0.1 * selector_.unit());
        }
      });
    }
    if (!growth_.spin_complete)
      return subset(list, heaviest_determinants(*make_wavefunction(list, std::move(costs)), size));
    Configurations configurations(list.orbitals());
    for (Index i = 0; i < list.size(); ++i) configurations.add(key_of(list, i).data(), costs[i]);
    return configurations.closed_list(size).value_or(list);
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
