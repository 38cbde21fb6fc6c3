#include "methods/selection/missing_energy.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/threads.h"
#include "methods/selection/lists.h"
#include "models/electronic/integrals/energy_scale.h"
#include "sbd/core/phase.h"
#include "space/lists/own_part.h"

namespace sbd {
namespace {

/// An item that stands for `multiplicity` like itself.
struct Draw {
  Index item;
  double multiplicity;
};

/// Draws an item whenever the weights pass another step, of which `passed` are behind it at first. Those heavier than a
/// step stand for themselves, and are not counted.
std::vector<Draw> draw_systematically(std::span<const double> weights, double step, double passed) {
  std::vector<Draw> draws;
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

struct Parent {
  Key key;
  double multiplicity;
  std::vector<double> amplitudes;
};

struct Child {
  Key key;
  const Parent* parent;
  double weight;  ///< Its multiplicity times H_DJ^2.
};

/// Every rank has the same samples, and looks for them in its own part of the list.
class Estimator {
 public:
  Estimator(const Communicator& ranks, const Integrals& integrals, const ExcitationsView& excitations,
            std::span<const State> states, double least)
      : ranks_(ranks),
        integrals_(integrals),
        excitations_(excitations),
        states_(states),
        basis_(states.front().amplitudes->basis()),
        own_(own_part(basis_, ranks)),
        least_(least),
        unit_(energy_unit(integrals)),
        listed_(keys_of(basis_, own_)),
        row_starts_(basis_.alpha().size() + 1) {
    for (const State& state : states) amplitudes_.push_back(amplitudes_of(*state.amplitudes, own_));
    for (Index i = own_.begin; i < own_.end; ++i) ++row_starts_[basis_[i].alpha + 1];
    std::partial_sum(row_starts_.begin(), row_starts_.end(), row_starts_.begin());
  }

  /// Drawing by |c|, not by its square, reaches the list's fringe, whose children are the missing ones.
  [[nodiscard]] std::vector<Parent> draw_parents() const {
    std::vector<double> magnitudes(own_.size());
    for (const std::vector<double>& amplitudes : amplitudes_) {
      for (Index k = 0; k < own_.size(); ++k) magnitudes[k] += std::abs(amplitudes[k]);
    }
    const double step = ranks_.reduced(std::reduce(magnitudes.begin(), magnitudes.end()), Reduction::sum) /
                        static_cast<double>(48 + 16 * states_.size());
    double light = 0;
    for (const double magnitude : magnitudes) light += magnitude < step ? magnitude : 0;
    const std::vector<double> lights = gathered(ranks_, std::vector{light});
    const double passed = std::fmod(std::reduce(lights.begin(), lights.begin() + ranks_.rank(), step / 2), step);

    std::vector<Key> keys;
    std::vector<double> numbers;
    for (const auto [k, multiplicity] : draw_systematically(magnitudes, step, passed)) {
      keys.push_back(key_of(basis_, basis_[own_.begin + k]));
      numbers.push_back(multiplicity);
      for (const std::vector<double>& amplitudes : amplitudes_) numbers.push_back(amplitudes[k]);
    }
    numbers = gathered(ranks_, numbers);
    std::vector<Parent> parents;
    for (auto next = numbers.begin(); const Key& key : gathered(ranks_, keys)) {
      parents.push_back({key, *next, {next + 1, next + 1 + std::ssize(states_)}});
      next += 1 + std::ssize(states_);
    }
    return parents;
  }

  /// Adds a sample of the parents' children outside the list.
  void draw_children(std::span<const Parent> parents, std::vector<Child>& children) const {
    std::vector<std::vector<Move>> moves(parents.size());
    std::vector<std::vector<double>> squares(parents.size());
    for_each_on_threads(std::ssize(parents), [&](Index k) { excite(parents[k].key, moves[k], squares[k]); });
    for (std::size_t k = 0; k < parents.size(); ++k) {
      ranks_.allreduce(squares[k], Reduction::min);
      const double peak = std::ranges::max(parents[k].amplitudes, {}, [](double c) { return c * c; });
      const double step = std::reduce(squares[k].begin(), squares[k].end()) / (6 + static_cast<int>(200 * peak * peak));
      for (const auto [number, multiplicity] : draw_systematically(squares[k], step, step / 2)) {
        Child& child = children.emplace_back(Child{{}, &parents[k], multiplicity * squares[k][number]});
        excitations_.write_child(strings_of(parents[k].key.data(), basis_.orbitals()), moves[k][number],
                                 child.key.data());
      }
    }
  }

  /// Of each state.
  [[nodiscard]] std::vector<Gain> gains_from(std::span<const Child> children) const {
    const std::size_t roots = states_.size();
    std::vector<Coupling> couplings(children.size() * roots);
    for_each_on_threads(std::ssize(children), [&](Index k) {
      couple(strings_of(children[k].key.data(), basis_.orbitals()), std::span(couplings).subspan(k * roots, roots));
    });
    if (!couplings.empty()) ranks_.allreduce({&couplings.front().residual, 2 * couplings.size()}, Reduction::sum);

    std::vector<Gain> gains(roots);
    for (auto coupling = couplings.begin(); const Child& child : children) {
      const StringPair strings = strings_of(child.key.data(), basis_.orbitals());
      const double diagonal = integrals_.constant() + view_of(integrals_).diagonal(strings[0], strings[1]);
      for (std::size_t root = 0; root < roots; ++root) {
        const auto [residual, incoherent] = *coupling++;
        if (incoherent == 0) continue;
        const double part = child.weight * std::pow(child.parent->amplitudes[root], 2) / incoherent;

        // A two-level system, whose gap has a floor so that no intruder among the samples counts for many.
        const double half_gap = std::hypot(diagonal - states_[root].energy, 0.1 * unit_) / 2;
        const double denominator = half_gap + std::hypot(half_gap, residual);
        const double gain = child.parent->multiplicity * part * residual * residual / denominator;
        gains[root].gain += gain;
        gains[root].admixture += gain / denominator;
      }
    }
    return gains;
  }

  /// Measured on molecules: the true gain is 0.8 to 1.3 times the second order, and much the same multiple for all
  /// states. Where many determinants share the weight, it is up to 0.1 Ha more. The last millihartrees are uncertain
  /// by the sampling as well.
  [[nodiscard]] MissingEnergy range_of(std::size_t root, const Gain& sum) const {
    double peak = 0;
    for (const double c : amplitudes_[root]) peak = std::max(peak, c * c);
    const double sharing = std::max(std::log2(1 / (3 * ranks_.reduced(peak, Reduction::max))) / 2, 0.0);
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

  /// The square of an element is 0 if this rank has the child.
  void excite(const Key& parent, std::vector<Move>& moves, std::vector<double>& squares) const {
    const StringPair own = strings_of(parent.data(), basis_.orbitals());
    for (int number = 0; number < excitations_.vacancies(); ++number) {
      const Vacancy vacancy = excitations_.vacancy(own, number);
      excitations_.for_each_above(own, vacancy, 1, least_ / excitations_.slack(own, vacancy), [&](const Move& move) {
        const double element = excitations_.element(own[0], own[1], move);
        if (std::abs(element) <= least_) return;
        Key child;
        excitations_.write_child(own, move, child.data());
        moves.push_back(move);
        squares.push_back(listed_.contains(child.data()) ? 0 : element * element);
      });
    }
  }

  void couple(const StringPair& child, std::span<Coupling> couplings) const {
    const IntegralsView view = view_of(integrals_);
    const StringTable alpha{basis_.alpha().words().data(), basis_.alpha().words_per_string()};
    const StringTable beta{basis_.beta().words().data(), basis_.beta().words_per_string()};
    const std::span list = own_.counted_from(basis_.first_held()).of(basis_.list());
    for (Index row = 0; row < basis_.alpha().size(); ++row) {
      const int moves_left = 2 - excitation_level(child[0], alpha[row]);
      for (Index i = row_starts_[row]; moves_left >= 0 && i < row_starts_[row + 1]; ++i) {
        const StringView partner = beta[list[i].beta];
        if (excitation_level(child[1], partner) > moves_left) continue;
        const double element = view.element(child[0], child[1], alpha[row], partner);
        for (std::size_t root = 0; root < couplings.size(); ++root) {
          const double term = element * amplitudes_[root][i];
          couplings[root].residual += term;
          couplings[root].incoherent += term * term;
        }
      }
    }
  }

  const Communicator& ranks_;
  const Integrals& integrals_;
  const ExcitationsView& excitations_;
  std::span<const State> states_;
  const Basis& basis_;
  Stretch own_;
  double least_;
  double unit_;
  WordSet listed_;  // These are of the rank's own part.
  std::vector<Index> row_starts_;
  std::vector<std::vector<double>> amplitudes_;
};

}  // namespace

std::vector<MissingEnergy> estimate_missing_energy(const Communicator& ranks, const Integrals& integrals,
                                                   SortedExcitations& excitations, std::span<const State> states,
                                                   double least) {
  constexpr Index parents_at_once = 32;
  const Phase phase("missing energy");
  excitations.refer_to(states.front().amplitudes->basis());
  const Estimator estimator(ranks, integrals, excitations.on_host(), states, least);
  const std::vector<Parent> parents = estimator.draw_parents();
  std::vector<Child> children;
  for (Index first = 0; first < std::ssize(parents); first += parents_at_once) {
    estimator.draw_children(Stretch{first, std::min(first + parents_at_once, std::ssize(parents))}.of(parents),
                            children);
  }
  std::vector<MissingEnergy> missing;
  for (const Gain& gain : estimator.gains_from(children)) missing.push_back(estimator.range_of(missing.size(), gain));
  return missing;
}

}  // namespace sbd
