#include <algorithm>
#include <limits>

#include "core/word_set.h"
#include "methods/selection/best_keys.h"
#include "methods/selection/growth_rule.h"

namespace sbd {
namespace {

/// Sums of scores for the strings of both spins. Lists that are equal at the start stay so, and keep spin flip.
class StringScores {
 public:
  explicit StringScores(const Basis& start)
      : orbitals_(start.orbitals()),
        is_shared_(start.alpha() == start.beta()),
        strings_(2, WordSet(words_for(orbitals_))) {}

  void add(int side, const Word* string, double score) {
    const int own = is_shared_ ? 0 : side;
    const Index number = strings_[own].insert(string);
    scores_[own].resize(strings_[own].size());
    scores_[own][number] += score;
  }

  void keep(const Basis& basis) {
    for (int side = 0; side < 2; ++side) {
      const StringList& strings = basis.strings(static_cast<Spin>(side));
      for (Index i = 0; i < strings.size(); ++i) add(side, strings[i].data(), std::numeric_limits<double>::infinity());
    }
  }

  /// Of the `most` best strings of each spin that score more than `least`.
  [[nodiscard]] Basis product(Index most, double least) const {
    const auto best_of = [&](int side) {
      BestKeys best(words_for(orbitals_), most);
      for (Index k = 0; k < strings_[side].size(); ++k) {
        if (scores_[side][k] > least) best.offer(strings_[side][k].data(), scores_[side][k]);
      }
      best.gather(*serial_communicator());
      return StringList(orbitals_, best.words());
    };
    return is_shared_ ? Basis(best_of(0)) : Basis(best_of(0), best_of(1));
  }

 private:
  int orbitals_;
  bool is_shared_;
  std::vector<WordSet> strings_;
  std::array<std::vector<double>, 2> scores_;
};

class ProductRule final : public GrowthRule {
 public:
  ProductRule(Selector& selector, const Growth& growth) : selector_(selector), growth_(growth) {}

  [[nodiscard]] Index size(const Basis& basis) const override {
    return std::max(basis.alpha().size(), basis.beta().size());
  }
  [[nodiscard]] Index most() const override { return std::min(growth_.max_strings, max_strings); }
  [[nodiscard]] Index most_in_trial() const override { return std::min(most() + most() / 2 + 8, max_strings); }

  /// The heaviest strings of each state are enough for the rounds to follow it.
  [[nodiscard]] Basis joined(const Basis& basis, const Starts& states) override {
    StringScores scores(basis);
    scores.keep(basis);
    for (const auto& state : states) {
      const Basis& list = state->basis();
      state->for_each_slab([&](Index first, std::span<const double> slab) {
        for (Index k = 0; const auto [alpha, beta] : list.read(first, std::ssize(slab))) {
          scores.add(0, list.alpha()[alpha].data(), slab[k] * slab[k]);
          scores.add(1, list.beta()[beta].data(), slab[k] * slab[k]);
          ++k;
        }
      });
    }
    return scores.product(std::max(size(basis), std::min(most_in_trial(), size(basis) + 200 * std::ssize(states))),
                          1e-6);
  }

  /// Scores are those of strings that join alone, so a round at most doubles the lists.
  [[nodiscard]] Enlarged enlarged(const Result& result, double cutoff) override {
    const Basis& basis = basis_of(result);
    const Index longer = std::min(most_in_trial(), 2 * size(basis) + 16);
    StringScores scores(basis);
    scores.keep(basis);
    const Index words = words_for(basis.orbitals());
    for (const State& state : result.states) {
      const std::array<ScoredStrings, 2> outside = selector_.outside_strings(state, longer, held_bytes(result));
      for (int side = 0; side < 2; ++side) {
        for (Index k = 0; k < std::ssize(outside[side].scores); ++k) {
          scores.add(side, &outside[side].words[k * words], std::min(outside[side].scores[k], selector_.unit()));
        }
      }
    }
    return {scores.product(longer, cutoff * cutoff / selector_.unit())};
  }

  [[nodiscard]] Basis most_needed(const Result& result, Index size) override {
    StringScores scores(basis_of(result));
    for (const State& state : result.states) {
      for (int side = 0; side < 2; ++side) {
        const StringList& strings = basis_of(result).strings(static_cast<Spin>(side));
        for (Index i = 0; i < strings.size(); ++i) {
          scores.add(side, strings[i].data(), state.string_weights[side][i] + std::numeric_limits<double>::min());
        }
      }
    }
    return scores.product(size, 0);
  }

 private:
  Selector& selector_;
  const Growth& growth_;
};

}  // namespace

std::unique_ptr<GrowthRule> make_product_rule(Selector& selector, const Growth& growth) {
  return std::make_unique<ProductRule>(selector, growth);
}

}  // namespace sbd
