#include "methods/selection/scout.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "methods/selection/spin_partners.h"
#include "search/target_search.h"

namespace sbd {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();
constexpr double first_cutoff = 1e-2;  // In units of energy.

/// Every rank holds a state while its spins are flipped. Growth restores what that leaves out.
constexpr Index most_flipped = 400'000;

/// Where a state's energy will end as its list grows.
struct Forecast {
  double lowest;
  double likely;
  double highest;
  bool has_its_spin;  ///< That of its lane. Otherwise another lane may follow the same state.
  bool is_intruder;   ///< It lacks that spin in spite of the penalty.
};

/// The states of one irrep and one spin S. They are followed at Sz = S, where they have the fewest determinants and no
/// lower spin exists, under a penalty on higher ones.
struct Lane {
  int irrep;
  int flips;  ///< S less the user's |Sz|.
  Seeds seeds;
  int roots;
  Result result{};
  std::vector<Forecast> forecasts{};  ///< Of the states that can still win.
  bool is_bounded = false;            ///< It has dropped a state as too high, and so all above that.
  bool is_complete = false;           ///< Its list grows no further.

  [[nodiscard]] const Basis& list() const { return result.states.front().amplitudes->basis(); }
};

class Scout {
 public:
  Scout(Selector& selector, const Basis& basis, std::optional<int> irrep, Index most_determinants)
      : selector_(selector),
        options_(selector.options()),
        electrons_{basis.alpha().electrons(), basis.beta().electrons()},
        majority_(electrons_[0] >= electrons_[1] ? 0 : 1),
        irrep_(irrep),
        most_determinants_(most_determinants),
        cutoff_(std::max(Selector::cutoff_ratio * first_cutoff * selector.unit(), selector.last_cutoff())) {}

  Scouted run() {
    open_lanes();
    while (!selector_.stop() && !is_decided() && !std::ranges::all_of(lanes_, &Lane::is_complete)) {
      report();
      cutoff_ = selector_.tighter(cutoff_);
      for (Lane& lane : lanes_) {
        if (!lane.is_complete && !selector_.stop()) advance(lane);
      }
      drop_losers();
    }
    return {winners(), cutoff_};
  }

 private:
  [[nodiscard]] double spin(int flips) const { return std::abs(electrons_[0] - electrons_[1]) / 2.0 + flips; }

  /// Further roots stand guard for states that a symmetry beyond the irreps hides. A long list can afford fewer.
  [[nodiscard]] int guards(Index size) const {
    const int irreps = selector_.symmetry().group.irreps;
    const int wanted = std::max(3, 10 / irreps) * (selector_.integrals().restricted() ? 1 : 2);
    return static_cast<int>(std::clamp<Index>(100'000 / size, 1, wanted));
  }

  void open_lanes() {
    const int orbitals = selector_.integrals().orbitals();
    const int most_flips =
        selector_.integrals().restricted() ? std::min(electrons_[1 - majority_], orbitals - electrons_[majority_]) : 0;
    if (options_.spin_square) {
      const double wanted = std::round(std::sqrt(*options_.spin_square + 0.25) - 0.5 - spin(0));
      const int flips = std::clamp(static_cast<int>(wanted), 0, most_flips);
      open_spins(flips + 1, most_flips);
      const ByIrrep offspring = offspring_of(flips + 1);
      forget_lanes();
      open_spin(flips, offspring, false);
      if (!lanes_.empty()) return;
    }
    open_spins(0, most_flips);
  }

  void forget_lanes() {
    lanes_.clear();
    largest_fall_ = 0;
    lowest_dropped_ = infinity;
  }

  /// Spins rise until three in a row have no state that can win. Where such a state has weakly coupled open shells, a
  /// ladder of lower spins lies close to it. In delocalized orbitals those need determinants that neither have low
  /// diagonal elements nor couple to such. So on the way back down, each spin seeds the next.
  void open_spins(int least_flips, int most_flips) {
    int flips = least_flips;
    for (; flips <= most_flips && (lanes_.empty() || flips <= lanes_.back().flips + 3); ++flips)
      open_spin(flips, {}, false);
    while (--flips > least_flips) open_spin(flips - 1, offspring_of(flips), true);
  }

  [[nodiscard]] ByIrrep offspring_of(int flips) const {
    std::vector<State> states;
    for (const Lane& lane : lanes_) {
      if (lane.flips == flips) states.insert(states.end(), lane.result.states.begin(), lane.result.states.end());
    }
    return spin_flip_excitations(states, static_cast<Spin>(majority_), selector_.symmetry().group);
  }

  /// With `again`, only the irreps that have offspring start anew.
  void open_spin(int flips, const ByIrrep& offspring, bool again) {
    if (selector_.stop() || (again && std::ranges::all_of(offspring, &ByIrrep::value_type::empty))) return;
    std::array<int, 2> electrons = electrons_;
    electrons[majority_] += flips;
    electrons[1 - majority_] -= flips;
    const Integrals& integrals = selector_.integrals();
    const PointGroup& group = selector_.symmetry().group;
    const int count = (48 + 8 * options_.roots) * std::max(1, 4 / group.irreps);
    const auto low = low_determinants(integrals, group, electrons, count);

    // Higher spins have less correlation to gain than the lower ones have shown.
    const double most_fall = lanes_.empty() || again ? infinity : 1.5 * largest_fall_;
    const double bar = ceiling();
    for (int irrep = 0; irrep < group.irreps && !selector_.stop(); ++irrep) {
      if (low[irrep].empty() || irrep_.value_or(irrep) != irrep || (again && offspring[irrep].empty())) continue;
      const double diagonal = low[irrep].front().energy + integrals.constant();
      if (diagonal - most_fall > bar) {
        lowest_dropped_ = std::min(lowest_dropped_, diagonal - most_fall);
        continue;
      }
      std::erase_if(lanes_, [&](const Lane& lane) { return lane.irrep == irrep && lane.flips == flips; });
      Lane lane{irrep, flips,
                with_spin_partners(low[irrep], offspring[irrep], integrals.orbitals(), 1000 + Index{8} * count), 0};
      lane.roots = std::min(options_.roots, 4) + guards(lane.seeds.list.size());
      solve(lane, lane.seeds.list);
      for (const Forecast& forecast : lane.forecasts) {
        largest_fall_ = std::max(largest_fall_, diagonal - std::min(forecast.lowest, forecast.likely));
      }
      lanes_.push_back(std::move(lane));
    }
    drop_losers();
  }

  [[nodiscard]] Index held() const {
    Index bytes = 0;
    for (const Lane& lane : lanes_) bytes += held_bytes(lane.result);
    return bytes;
  }

  void solve(Lane& lane, const Basis& list) {
    Options options = options_;
    options.roots = lane.roots = static_cast<int>(std::min<Index>({lane.roots, lane.seeds.states, max_roots}));
    options.tolerance = selector_.tolerance_at(std::min(cutoff_, first_cutoff * selector_.unit()));
    const double square = spin(lane.flips) * (spin(lane.flips) + 1);
    const bool is_penalized = selector_.integrals().restricted() && (lane.seeds.is_closed || options_.spin_square);
    options.spin_square = is_penalized ? std::optional(square) : std::nullopt;
    options.start.clear();
    for (const State& state : lane.result.states) options.start.push_back(state.amplitudes);
    options.symmetry = true;
    options.sector = SectorChoice::start;  // A tiny cutoff admits determinants that only rounding connects.
    options.density_matrices = false;
    options.max_products = 0;
    options.callbacks = {};
    options.callbacks.should_stop = options_.callbacks.should_stop;
    if (options.backend == Backend::gpu) options.backend = Backend::automatic;  // Most lanes are too short for one.
    lane.result = selector_.solve(list, options, {false, true, options_.spin_square.has_value()}, held());

    lane.forecasts.clear();
    const std::vector<MissingEnergy> missing = selector_.missing_energy(lane.result.states, cutoff_);
    for (std::size_t root = 0; root < missing.size(); ++root) {
      lane.forecasts.push_back(forecast(lane.result.states[root], missing[root], square, is_penalized));
    }
  }

  [[nodiscard]] Forecast forecast(const State& state, const MissingEnergy& missing, double square,
                                  bool is_penalized) const {
    const double excess = state.spin_square ? std::max(*state.spin_square - square, 0.0) : 0;
    const double penalty = is_penalized ? first_penalty * selector_.unit() * excess : 0;
    const bool has_its_spin = excess < 1;
    const double lowest = state.energy - missing.most - state.residual;

    // A state of higher spin has a lane of its own. Here it shows only that this lane's next ones lie above it.
    return {lowest + (has_its_spin ? -penalty : penalty), state.energy - missing.likely, state.energy - missing.least,
            has_its_spin, is_penalized && !has_its_spin};
  }

  void advance(Lane& lane) {
    const Index size = lane.list().size();
    const Index most = std::min(most_determinants_, selector_.longest_expansion(size, held()));
    try {
      const Basis list = selector_.enlarge(lane.result.states, cutoff_, most, held());
      const bool has_settled = cutoff_ == selector_.last_cutoff() && list.size() <= size + size / 50;
      if (list.size() > size) solve(lane, list);
      lane.is_complete = has_settled || list.size() >= most;
    } catch (const MemoryError&) {
      lane.is_complete = true;
    }
  }

  /// No wanted state will end above this.
  [[nodiscard]] double ceiling() const {
    const auto last_wanted = [&](std::vector<double> energies) {
      std::ranges::sort(energies);
      return std::ssize(energies) < options_.roots ? infinity : energies[options_.roots - 1];
    };
    double least = infinity;
    std::vector<double> distinct;
    for (const Lane& lane : lanes_) {
      std::vector<double> own;
      for (const Forecast& forecast : lane.forecasts) {
        if (!forecast.is_intruder) own.push_back(forecast.highest);
        if (forecast.has_its_spin) distinct.push_back(forecast.highest);
      }
      least = std::min(least, last_wanted(own));
    }
    return std::min(least, last_wanted(distinct));
  }

  /// A lane that has too few states beyond its wanted ones first follows more.
  void drop_losers() {
    for (Lane& lane : lanes_) {
      while (!lane.is_bounded && lane.roots < std::min<Index>(lane.seeds.states, options_.roots) &&
             lane.forecasts.back().highest <= ceiling() && !selector_.stop()) {
        lane.roots = std::min(2 * lane.roots, options_.roots + guards(lane.list().size()));
        solve(lane, Basis(lane.list()));
      }
    }
    const double bar = ceiling();
    for (Lane& lane : lanes_) {
      const int before = lane.roots;
      lane.roots = std::min(before, options_.roots + guards(lane.list().size()));
      for (; lane.roots > 0 && lane.forecasts[lane.roots - 1].lowest > bar; --lane.roots) {
        lowest_dropped_ = std::min(lowest_dropped_, lane.forecasts[lane.roots - 1].lowest);
        lane.is_bounded = true;
      }
      lane.forecasts.resize(lane.roots);
      lane.result.states.resize(lane.roots);
      if (lane.roots > 0 && lane.roots < before && lane.list().size() > lane.seeds.list.size()) trim(lane);
    }
    std::erase_if(lanes_, [](const Lane& lane) { return lane.roots == 0; });
  }

  /// Forgets what only the dropped states needed. A child at the cutoff has an amplitude of about cutoff / gap.
  void trim(Lane& lane) const {
    const double least = cutoff_ / (20 * selector_.unit());
    const Basis list = lane.list();
    const Stretch own = even_part(list.size(), *list.ranks());
    const WordSet seeds = keys_of(lane.seeds.list, {0, lane.seeds.list.size()});
    std::vector<std::vector<double>> amplitudes;
    for (const State& state : lane.result.states) amplitudes.push_back(amplitudes_of(*state.amplitudes, own));
    std::vector<Determinant> kept;
    for (Index k = 0; k < own.size(); ++k) {
      const auto needs = [&](const std::vector<double>& c) { return std::abs(c[k]) > least; };
      if (std::ranges::any_of(amplitudes, needs) || seeds.contains(key_of(list, list.list()[k]).data()))
        kept.push_back(list.list()[k]);
    }
    const Basis rest = Basis::from_positions(list.alpha(), list.beta(), std::move(kept), list.ranks());
    for (State& state : lane.result.states) state.amplitudes = restricted(*state.amplitudes, rest);
  }

  /// Only the wanted states are left, and they already lie below all that any other can reach. So no other can take
  /// their place in a common list.
  [[nodiscard]] bool is_decided() const {
    int left = 0;
    for (const Lane& lane : lanes_) {
      left += lane.roots;
      if (lane.result.states.back().energy > lowest_dropped_) return false;
    }
    return left <= options_.roots;
  }

  void report() const {
    if (!options_.callbacks.on_note) return;
    constexpr int most_named = 4;
    std::vector<std::string> parts;
    for (const Lane& lane : lanes_) {
      if (parts.size() == most_named) {
        parts.push_back(fmt::format("and those of {} more", lanes_.size() - most_named));
        break;
      }
      const std::string of_spin =
          selector_.integrals().restricted() ? fmt::format(" with S = {}", spin(lane.flips)) : "";
      parts.push_back(fmt::format("{} in irrep {}{}", lane.roots, lane.irrep, of_spin));
    }
    options_.callbacks.on_note(
        fmt::format("states that could be lowest at cutoff {:.1e}: {}", cutoff_, fmt::join(parts, ", ")));
  }

  /// The states that are likely lowest, with the user's electrons. One without its lane's spin takes no other's place.
  [[nodiscard]] std::vector<std::shared_ptr<const Wavefunction>> winners() const {
    std::vector<std::tuple<double, const Lane*, int>> ranking;
    for (const Lane& lane : lanes_) {
      for (int root = 0; root < lane.roots; ++root) ranking.emplace_back(lane.forecasts[root].likely, &lane, root);
    }
    std::ranges::stable_sort(ranking, {}, [](const auto& entry) { return std::get<0>(entry); });

    std::vector<std::shared_ptr<const Wavefunction>> states;
    std::array<int, 2> taken{};
    for (const auto& [energy, lane, root] : ranking) {
      if (taken[1] == options_.roots) break;
      if (taken[lane->forecasts[root].has_its_spin ? 1 : 0]++ >= options_.roots) continue;
      std::shared_ptr<const Wavefunction> state = lane->result.states[root].amplitudes;
      const Index most = std::min(most_determinants_, std::clamp<Index>(4 * lane->list().size(), 20'000, most_flipped));
      for (int flip = 0; flip < lane->flips; ++flip)
        state = flip_one_spin(*state, static_cast<Spin>(1 - majority_), most);
      states.push_back(std::move(state));
    }
    return states;
  }

  Selector& selector_;
  const Options& options_;
  std::array<int, 2> electrons_;
  int majority_;
  std::optional<int> irrep_;
  Index most_determinants_;
  double cutoff_;
  std::vector<Lane> lanes_;
  double largest_fall_ = 0;  // From a lane's lowest diagonal element to the least that its energy may reach.
  double lowest_dropped_ = infinity;
};

}  // namespace

Scouted scout(Selector& selector, const Basis& basis, std::optional<int> irrep, Index most_determinants) {
  const Phase phase("scouting");
  return Scout(selector, basis, irrep, most_determinants).run();
}

}  // namespace sbd
