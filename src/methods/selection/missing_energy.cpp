#include "methods/selection/missing_energy.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/threads.h"
#include "methods/selection/lists.h"
#include "models/electronic/integrals/energy_scale.h"
#include "sbd/core/phase.h"

namespace sbd {
namespace {

/// An item that stands for `multiplicity` like itself.
struct Draw {
  Index item;
  double multiplicity;
};

/// About `count` items, in proportion to their weights. Those heavier than the step between draws stand for themselves.
std::vector<Draw> draw_systematically(std::span<const double> weights, int count) {
  const double step = std::accumulate(weights.begin(), weights.end(), 0.0) / count;
  std::vector<Draw> draws;
  double passed = step / 2;
  for (Index i = 0; i < std::ssize(weights) && step > 0; ++i) {
    if (weights[i] >= step) {
      draws.push_back({i, 1});
    } else if (passed += weights[i]; passed >= step) {
      passed -= step;
      draws.push_back({i, step / weights[i]});
    }
  }
  return draws;
}

struct Gain {
  double gain = 0;
  double admixture = 0;  ///< The weight that the missing determinants would get.
};

class Estimator {
 public:
  Estimator(const Integrals& integrals, const ExcitationsView& excitations, std::span<const State> states, double least)
      : integrals_(integrals),
        excitations_(excitations),
        states_(states),
        basis_(states.front().amplitudes->basis()),
        least_(least),
        unit_(energy_unit(integrals)),
        listed_(keys_of(basis_)),
        row_starts_(basis_.alpha().size() + 1) {
    for (const State& state : states) amplitudes_.push_back(state.amplitudes->read_all());
    for (Index i = 0; i < basis_.size(); ++i) row_starts_[basis_[i].alpha + 1] = i + 1;
  }

  /// Drawing by |c|, not by its square, reaches the list's fringe, whose children are the missing ones.
  [[nodiscard]] std::vector<Draw> draw_parents() const {
    std::vector<double> magnitudes(basis_.size());
    for (const std::vector<double>& amplitudes : amplitudes_) {
      for (Index i = 0; i < basis_.size(); ++i) magnitudes[i] += std::abs(amplitudes[i]);
    }
    return draw_systematically(magnitudes, 48 + 16 * static_cast<int>(states_.size()));
  }

  /// The parent's part in the missing energy of each state.
  [[nodiscard]] std::vector<Gain> share_of(const Draw& parent) const {
    const Index width = key_width(basis_.orbitals());
    std::vector<Word> keys;
    std::vector<double> squares;
    const StringPair own = strings_of(listed_[parent.item].data(), basis_.orbitals());
    for (int number = 0; number < excitations_.vacancies(); ++number) {
      const Vacancy vacancy = excitations_.vacancy(own, number);
      excitations_.for_each_above(own, vacancy, 1, least_ / excitations_.slack(own, vacancy), [&](const Move& move) {
        Key child;
        excitations_.write_child(own, move, child.data());
        const double element = excitations_.element(own[0], own[1], move);
        if (std::abs(element) <= least_ || listed_.contains(child.data())) return;
        keys.insert(keys.end(), child.begin(), child.begin() + width);
        squares.push_back(element * element);
      });
    }
    double weight = 0;
    for (const std::vector<double>& c : amplitudes_) weight = std::max(weight, c[parent.item] * c[parent.item]);
    const int samples = 6 + static_cast<int>(200 * weight);

    std::vector<Gain> shares(states_.size());
    for (const auto [child, multiplicity] : draw_systematically(squares, samples)) {
      const StringPair strings = strings_of(&keys[child * width], basis_.orbitals());
      const double diagonal = integrals_.constant() + view_of(integrals_).diagonal(strings[0], strings[1]);
      const std::vector<Coupling> couplings = couplings_of(strings);
      for (std::size_t root = 0; root < states_.size(); ++root) {
        const auto [residual, incoherent] = couplings[root];
        if (incoherent == 0) continue;
        const double part = squares[child] * std::pow(amplitudes_[root][parent.item], 2) / incoherent;

        // A two-level system, whose gap has a floor so that no intruder among the samples counts for many.
        const double half_gap = std::hypot(diagonal - states_[root].energy, 0.1 * unit_) / 2;
        const double denominator = half_gap + std::hypot(half_gap, residual);
        const double gain = parent.multiplicity * multiplicity * part * residual * residual / denominator;
        shares[root].gain += gain;
        shares[root].admixture += gain / denominator;
      }
    }
    return shares;
  }

  /// Measured on molecules: the true gain is 0.8 to 1.3 times the second order, and much the same multiple for all
  /// states. Where many determinants share the weight, it is up to 0.1 Ha more. The last millihartrees are uncertain
  /// by the sampling as well.
  [[nodiscard]] MissingEnergy range_of(std::size_t root, const Gain& sum) const {
    const double peak = std::ranges::max(amplitudes_[root], {}, [](double c) { return c * c; });
    const double sharing = std::max(std::log2(1 / (3 * peak * peak)) / 2, 0.0);
    const double near_degeneracy = (sharing + sum.admixture) * std::min(sum.gain, 0.1 * unit_);
    return {sum.gain / (1.05 + sum.admixture), sum.gain,
            1.1 * sum.gain + near_degeneracy + std::min(1.5 * sum.gain, 0.025 * unit_)};
  }

 private:
  /// The sums of H_DJ c_J and of its square over the list. The latter shares a child's gain out among its parents.
  struct Coupling {
    double residual = 0;
    double incoherent = 0;
  };

  [[nodiscard]] std::vector<Coupling> couplings_of(const StringPair& child) const {
    const IntegralsView view = view_of(integrals_);
    const StringTable alpha{basis_.alpha().words().data(), basis_.alpha().words_per_string()};
    const StringTable beta{basis_.beta().words().data(), basis_.beta().words_per_string()};
    std::vector<Coupling> couplings(states_.size());
    for (Index row = 0; row < basis_.alpha().size(); ++row) {
      const int moves_left = 2 - excitation_level(child[0], alpha[row]);
      for (Index i = row_starts_[row]; moves_left >= 0 && i < row_starts_[row + 1]; ++i) {
        const StringView partner = beta[basis_.list()[i].beta];
        if (excitation_level(child[1], partner) > moves_left) continue;
        const double element = view.element(child[0], child[1], alpha[row], partner);
        for (std::size_t root = 0; root < couplings.size(); ++root) {
          const double term = element * amplitudes_[root][i];
          couplings[root].residual += term;
          couplings[root].incoherent += term * term;
        }
      }
    }
    return couplings;
  }

  const Integrals& integrals_;
  const ExcitationsView& excitations_;
  std::span<const State> states_;
  const Basis& basis_;
  double least_;
  double unit_;
  WordSet listed_;  // Numbered like the list.
  std::vector<Index> row_starts_;
  std::vector<std::vector<double>> amplitudes_;
};

}  // namespace

std::vector<MissingEnergy> estimate_missing_energy(const Integrals& integrals, SortedExcitations& excitations,
                                                   std::span<const State> states, double least) {
  const Phase phase("missing energy");
  excitations.refer_to(states.front().amplitudes->basis());
  const Estimator estimator(integrals, excitations.on_host(), states, least);
  const std::vector<Draw> parents = estimator.draw_parents();
  std::vector<std::vector<Gain>> shares(parents.size());
  for_each_on_threads(std::ssize(parents), [&](Index k) { shares[k] = estimator.share_of(parents[k]); });

  std::vector<MissingEnergy> missing;
  for (std::size_t root = 0; root < states.size(); ++root) {
    Gain sum;
    for (const std::vector<Gain>& share : shares) {
      sum.gain += share[root].gain;
      sum.admixture += share[root].admixture;
    }
    missing.push_back(estimator.range_of(root, sum));
  }
  return missing;
}

}  // namespace sbd
