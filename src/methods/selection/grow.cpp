#include "sbd/grow.h"

#include <fmt/core.h>

#include <algorithm>

#include "device/tuning.h"
#include "methods/orbitals/natural_orbitals.h"
#include "methods/selection/grower.h"
#include "sbd/basis/subset.h"
#include "sbd/methods/carryover.h"
#include "solver/callback_supervisor.h"
#include "solver/validation.h"

namespace sbd {
namespace {

void check_growth(const Basis& basis, const Growth& growth, const Options& options) {
  if (growth.product && (growth.spin_complete || growth.max_determinants != Growth().max_determinants)) {
    throw InputError("spin_complete and max_determinants are for a list; a product is limited by max_strings");
  }
  const auto most_of = [&](const StringList& strings) {
    return std::clamp(static_cast<double>(growth.max_strings), 0.0, binomial(basis.orbitals(), strings.electrons()));
  };
  if (growth.product && most_of(basis.alpha()) * most_of(basis.beta()) < options.roots) {
    throw InputError(fmt::format("a product of at most {} by {} strings cannot hold {} roots", most_of(basis.alpha()),
                                 most_of(basis.beta()), options.roots));
  }
  if (growth.max_determinants < std::max<Index>(basis.size(), options.roots)) {
    throw InputError(fmt::format("a list of at most {} determinants cannot hold the {} of the start and {} roots",
                                 growth.max_determinants, basis.size(), options.roots));
  }
}

class OverWholeList final : public Wavefunction {
 public:
  OverWholeList(Basis list, std::shared_ptr<const Wavefunction> state)
      : Wavefunction(std::move(list)), state_(std::move(state)) {}
  void read(Index first, std::span<double> amplitudes) const override { state_->read(first, amplitudes); }

 private:
  std::shared_ptr<const Wavefunction> state_;
};

std::vector<State> over_whole_list(std::vector<State> states) {
  if (!states.front().amplitudes->basis().is_sharded()) return states;
  const Basis list = states.front().amplitudes->basis().whole();
  for (State& state : states) state.amplitudes = std::make_shared<OverWholeList>(list, std::move(state.amplitudes));
  return states;
}

void give_callbacks_whole_lists(Growth& growth, Callbacks& callbacks) {
  if (growth.on_round) {
    growth.on_round = [report = growth.on_round](int round, Result result) {
      result.states = over_whole_list(std::move(result.states));
      report(round, result);
    };
  }
  if (callbacks.on_checkpoint) {
    callbacks.on_checkpoint = [save = callbacks.on_checkpoint](const std::vector<State>& states) {
      save(over_whole_list(states));
    };
  }
}

/// Growth in each set of orbitals in turn, with the rounds and costs of all.
class Stages {
 public:
  Stages(Session& session, Basis start, const Growth& growth, Options options)
      : session_(session), start_(std::move(start)), growth_(growth), options_(std::move(options)) {}

  Grown run() {
    const Integrals& integrals = session_.integrals()->host();
    const double cutoff = growth_.rule.cutoff_for(integrals);
    expect_work(cutoff);
    if (!growth_.natural_orbitals) return charged(run_stage(growth_, options_));

    use_orbitals({no_rotation(integrals.orbitals()), std::make_shared<Integrals>(integrals)});
    for (const int looser : {30, 10}) {
      const double usual = usual_cutoff * session_.integrals()->unit();
      const Grown rough = run_rough_stage(std::min(cutoff * looser, std::max(cutoff, looser * usual)), looser);
      if (is_best(rough.states)) best_ = rough;
      if (is_stopped(rough)) return back_to_best(rough.stop);
      rotate(rough);
    }
    Options options = beside_best(options_);
    if (options.callbacks.on_checkpoint) {
      options.callbacks.on_checkpoint = [&](const std::vector<State>& states) {
        if (is_best(states)) options_.callbacks.on_checkpoint(states);
      };
    }
    Grown grown = run_stage(growth_, options);
    return is_best(grown.states) ? charged(std::move(grown)) : back_to_best(grown.stop);
  }

 private:
  static bool is_stopped(const Result& result) {
    return result.stop == Stop::time_limit || result.stop == Stop::requested;
  }

  /// The states of a checkpoint have no spin yet, so they count by their energies.
  [[nodiscard]] bool is_best(std::span<const State> states) const {
    const std::optional<double> target = states.front().spin_square ? options_.spin_square : std::nullopt;
    return !best_ || is_no_worse(merits_of(states, target), merits_of(best_->states, target),
                                 1e-8 * session_.integrals()->unit());
  }

  [[nodiscard]] Options beside_best(Options options) const {
    if (options.max_memory > 0 && best_)
      options.max_memory = std::max<Index>(options.max_memory - held_bytes(*best_), 1);
    return options;
  }

  /// New orbitals start from one determinant, so they may not catch up with a good start, or not in time.
  Grown back_to_best(Stop stop) {
    Grown best = std::move(best_.value());
    best_.reset();
    use_orbitals(best.orbitals.value());
    best.stop = stop;
    best.rounds = rounds_;
    if (is_stopped(best)) {
      for (State& state : best.states) {
        if (!options_.density_matrices) state.density_matrices.reset();
      }
      return charged(std::move(best));
    }
    notify(options_.callbacks.on_note,
           "the natural orbitals gave higher states, so growth goes on in the earlier ones");
    start_ = basis_of(best);
    options_.start.clear();
    for (const State& state : best.states) options_.start.push_back(state.amplitudes);
    return charged(run_stage(growth_, options_));
  }

  void use_orbitals(RotatedOrbitals orbitals) {
    session_.unload();
    session_.integrals()->replace(orbitals.integrals);
    orbitals_ = std::move(orbitals);
    notify(growth_.on_rotation, *orbitals_);
  }

  /// A molecule's list has at least about unit / cutoff determinants.
  void expect_work(double cutoff) {
    const int orbitals = start_.orbitals();
    const double all = binomial(orbitals, start_.alpha().electrons()) * binomial(orbitals, start_.beta().electrons());
    const double size = std::min(
        {session_.integrals()->unit() / cutoff, all / max_irreps, static_cast<double>(growth_.max_determinants)});
    session_.expect(options_, options_.backend == Backend::gpu ? std::numeric_limits<double>::infinity()
                                                               : size * tuning::determinants_per_grown);
  }

  Grown run_stage(const Growth& growth, const Options& options) {
    Selector selector(session_, growth.rule, options, clock_);
    Grown grown = grow_in_fixed_orbitals(selector, start_, growth, std::move(rounds_));
    add_costs(selector.costs(), costs_);
    rounds_ = grown.rounds;
    grown.orbitals = orbitals_;
    return grown;
  }

  Grown run_rough_stage(double cutoff, int looser) {
    Growth growth = growth_;
    growth.rule.cutoff = cutoff;
    growth.max_determinants =
        std::min(growth.max_determinants, std::max({growth.max_determinants / looser, start_.size(), Index{20'000}}));
    Options options = beside_best(options_);
    options.pt2 = false;
    options.density_matrices = true;
    options.tolerance = std::max(options.tolerance, cutoff / 10);
    options.callbacks.on_checkpoint = nullptr;
    static_cast<void>(session_.integrals()->symmetry(options_));  // That of the user's tolerance.
    return run_stage(growth, options);
  }

  /// Only the heaviest determinant still means something in the new orbitals.
  void rotate(const Result& result) {
    SharedIntegrals& integrals = *session_.integrals();
    Options symmetric = options_;
    symmetric.symmetry = true;
    Rotation step =
        to_natural_orbitals(result.states, integrals.symmetry(symmetric).group, integrals.host().restricted());
    for (std::vector<double>& matrix : step) session_.communicator().broadcast_resized(matrix, 0);
    RotatedOrbitals natural{followed_by(orbitals_->rotation, step), nullptr};
    session_.communicator().run_together(
        [&] { natural.integrals = std::make_shared<Integrals>(rotated(integrals.host(), step)); });
    start_ = subset(basis_of(result), heaviest_determinants(*result.states.front().amplitudes, 1));
    options_.start = {make_wavefunction(start_, {1})};
    notify(options_.callbacks.on_note, "rotated to natural orbitals");
    use_orbitals(std::move(natural));
  }

  Grown charged(Grown grown) const {
    grown.products = costs_.products;
    grown.solve_seconds = costs_.solve_seconds;
    grown.observables_seconds = costs_.observables_seconds;
    grown.pt2_seconds = costs_.pt2_seconds;
    grown.setup_seconds = clock_.seconds() - grown.solve_seconds - grown.observables_seconds - grown.pt2_seconds;
    grown.counters.sent_bytes = costs_.counters.sent_bytes;
    grown.counters.multiply_adds = costs_.counters.multiply_adds;
    return grown;
  }

  Stopwatch clock_;
  Session& session_;
  Basis start_;
  const Growth& growth_;
  Options options_;
  std::optional<RotatedOrbitals> orbitals_;
  std::optional<Grown> best_;  // Of the rough stages.
  std::vector<Round> rounds_;
  Result costs_;
};

}  // namespace

Grown grow(const Integrals& integrals, const Basis& basis, const Growth& growth, const Options& options,
           const std::shared_ptr<const Communicator>& communicator) {
  check_growth(basis, growth, options);
  validate(integrals, options);
  Session session(std::make_shared<SharedIntegrals>(borrowed(integrals)), communicator);
  Options planned = options;
  if (growth.natural_orbitals && options.max_memory > 0)
    planned.max_memory = std::max<Index>(options.max_memory - 3 * integrals.bytes(), 1);
  Growth reporting = growth;
  const bool gathers = !growth.stays_sharded && communicator->size() > 1;
  if (gathers) give_callbacks_whole_lists(reporting, planned.callbacks);
  Grown grown = session.timed(options, [&] { return Stages(session, basis, reporting, planned).run(); });
  if (gathers) grown.states = over_whole_list(std::move(grown.states));
  return grown;
}

}  // namespace sbd
