#include "methods/selection/needs.h"

#include "device/kernels.h"
#include "space/lists/own_part.h"
#include "space/resident_wavefunction.h"

namespace sbd {
namespace {

struct AddNeed {
  IntegralsView integrals;
  StringTable halves;
  const double* amplitudes;
  double energy;
  double least_gap;
  double* needs;

  SBD_HOST_DEVICE void operator()(Index k) const {
    const double gap = integrals.diagonal(halves[2 * k], halves[2 * k + 1]) - energy;
    needs[k] += amplitudes[k] * amplitudes[k] * hypot(gap, least_gap);
  }
};

}  // namespace

ScoredKeys needs_of(const Workplace& place, std::span<const State> states) {
  const Basis& list = states.front().amplitudes->basis();
  const Stretch own = own_part(list, place.ranks());
  ScoredKeys keys{own_keys(place.team, list), {}};
  place.ranks().run_together([&] { keys.values = zeros<double>(place.device(), own.size()); });
  for (const State& state : states) {
    for_each_slab_on(place.team, *state.amplitudes, [&](Index first, const double* slab, Index count) {
      const Stretch part = own.within({first, first + count});
      if (part.size() == 0) return;
      const Index done = part.begin - own.begin;
      for_each(place.device(), part.size(),
               AddNeed{place.integrals.view(),
                       {keys.words.data() + done * key_width(list.orbitals()), words_for(list.orbitals())},
                       slab + (part.begin - first),
                       state.energy - place.integrals.host().constant(),
                       0.1 * place.unit,
                       keys.values.data() + done});
    });
  }
  return keys;
}

}  // namespace sbd
