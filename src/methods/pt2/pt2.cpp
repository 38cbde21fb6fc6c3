#include "methods/pt2/pt2.h"

#include <fmt/core.h>

#include "device/tuning.h"
#include "methods/pt2/list_pt2.h"
#include "methods/pt2/product_pt2.h"
#include "models/electronic/integrals/energy_scale.h"
#include "sbd/core/error.h"
#include "solver/callback_supervisor.h"

namespace sbd {
// A sample of a list costs about as much as a solve.
double pt2_work(const Basis& basis, const Symmetry& symmetry, const Options& options) {
  if (basis.is_product())
    return tuning::determinants_per_multiply_add * product_pt2_work(basis, symmetry) * options.roots;
  const double singles = 2.0 * basis.alpha().electrons() * (basis.orbitals() - basis.alpha().electrons());
  const double excitations = 0.4 * singles * singles / symmetry.group.irreps * static_cast<double>(basis.size());
  return options.pt2_error > 0 ? solve_work(basis, options)
                               : tuning::determinants_per_excitation * excitations * options.roots;
}

Index held_bytes(const Result& result) {
  if (result.states.empty()) return 0;
  const Basis& basis = result.states.front().amplitudes->basis();
  const Index owners = Index{result.plan.grid.alpha} * result.plan.grid.beta;
  const Index stored = basis.is_product() ? basis.size() / result.plan.sectors : basis.size();
  const int ranks = basis.is_sharded() ? basis.ranks()->size() : 1;
  return basis.bytes(ranks) + basis.bytes(static_cast<int>(owners)) +
         std::ssize(result.states) * stored * Index{sizeof(double)} / owners;
}

void compute_pt2(Session& session, Result& result, const Options& options, const Stopwatch& clock, bool must_sample) {
  const Phase phase("PT2");
  const Basis& basis = result.states.front().amplitudes->basis();
  Workplace place = session.workplace(options, pt2_work(basis, session.integrals()->symmetry(options), options), clock,
                                      held_bytes(result));
  for (std::uint64_t root = 0; State & state : result.states) {
    const IntruderLog log(place, state.energy);
    const Pt2Request request{log.terms(), scaled_tolerance(options.pt2_error, place.unit, Options().pt2_error),
                             scrambled_bits(options.seed) + root++, must_sample};
    state.pt2 = basis.is_product() ? product_pt2(place, *state.amplitudes, request)
                                   : list_pt2(place, session.excitations(place, 0), *state.amplitudes, request);
    state.pt2->intruder = log.worst();
  }
  result.counters.peak_bytes = std::max(result.counters.peak_bytes, place.device().memory()->peak_bytes());
}

void finish_with_pt2(Session& session, Result& result, const Options& options, const Stopwatch& clock) {
  if (!options.pt2 || result.stop == Stop::time_limit || result.stop == Stop::requested) return;
  const Stopwatch own_clock;
  notify(options.callbacks.on_checkpoint, result.states);
  notify(options.callbacks.on_phase, "PT2");
  try {
    compute_pt2(session, result, options, clock);
  } catch (const Interruption& interruption) {
    result.stop = interruption.cause;
  } catch (const MemoryError& error) {
    notify(options.callbacks.on_note, fmt::format("PT2 does not fit in memory: {}", error.what()));
    result.stop = Stop::memory_limit;
  }
  result.pt2_seconds += own_clock.seconds();
}

}  // namespace sbd
