#include "models/electronic/densities/fringe_densities.h"

#include <optional>

#include "device/kernels.h"
#include "models/electronic/densities/density_sums.h"

namespace sbd {
namespace {

/// Counts unordered pairs of determinants, each with the product of its amplitudes as the weight.
struct Tally {
  std::array<SameSpinSums, 2> same_spin;
  double* opposite;

  /// E^alpha_pq E^beta_rs and its adjoint.
  SBD_HOST_DEVICE void count_moves(Single alpha, Single beta, double weight) const {
    const Index orbitals = same_spin[0].orbitals;
    double* sums = opposite + pair_index(alpha.p, alpha.q) * orbitals * orbitals;
    const double value = alpha.sign * beta.sign * weight;
    if (alpha.p >= alpha.q) atomic_add(sums + beta.p * orbitals + beta.q, value);
    if (alpha.p <= alpha.q) atomic_add(sums + beta.q * orbitals + beta.p, value);
  }

  /// The terms among the electrons of one spin.
  template <class String>
  SBD_HOST_DEVICE void count_strings(Spin spin, const String& bra, const String& ket, double weight) const {
    same_spin[spin == Spin::alpha ? 0 : 1].count(bra, ket, weight,
                                                 [](double* address, double value) { atomic_add(address, value); });
  }

  /// A move of one spin beside each resting electron of the other.
  template <class String>
  SBD_HOST_DEVICE void count_beside(Spin spin, Single move, const String& other, double weight) const {
    for_each_occupied(other, [&](int r) {
      const Single rest{r, r, 1};
      count_moves(spin == Spin::alpha ? move : rest, spin == Spin::alpha ? rest : move, weight);
    });
  }
};

template <class String>
struct OneSpinChanges {
  Spin spin;
  String bra;
  String ket;
  String other;

  SBD_HOST_DEVICE void count(const Tally& tally, double weight) const {
    tally.count_strings(spin, bra, ket, weight);
    if (excitation_level(bra, ket) == 1) tally.count_beside(spin, single_between(bra, ket), other, weight);
  }
};

struct BothSpinsChange {
  Single alpha;
  Single beta;

  SBD_HOST_DEVICE void count(const Tally& tally, double weight) const { tally.count_moves(alpha, beta, weight); }
};

struct ChangeRule : EveryNeighbour {
  template <class String>
  [[nodiscard]] SBD_HOST_DEVICE static OneSpinChanges<String> same_spin(Spin spin, const String& bra, const String& ket,
                                                                        const String& other) {
    return {spin, bra, ket, other};
  }
  [[nodiscard]] SBD_HOST_DEVICE static BothSpinsChange opposite_spin(Single alpha, Single beta) {
    return {alpha, beta};
  }
};

struct CountPairs {
  FringePairs pairs;
  Tally tally;
  const double* vector;
  const double* source;
  bool with_diagonal;

  SBD_HOST_DEVICE void operator()(Index row) const {
    const double amplitude = vector[pairs.rows.element(row)];
    if (amplitude == 0) return;
    pairs.for_each(row, ChangeRule{},
                   [&](int element, const auto& change) { change.count(tally, amplitude * source[element]); });
    if (!with_diagonal) return;
    const Determinant own = pairs.rows.shard[pairs.rows.element(row)];
    const StringView alpha = pairs.parts[0].strings[0][own.alpha];
    const StringView beta = pairs.parts[0].strings[1][own.beta];
    const double weight = amplitude * amplitude;
    tally.count_strings(Spin::alpha, alpha, alpha, weight);
    tally.count_strings(Spin::beta, beta, beta, weight);
    for_each_occupied(alpha, [&](int p) { tally.count_beside(Spin::alpha, {p, p, 1}, beta, weight / 2); });
  }
};

}  // namespace

DensityMatrices fringe_density_matrices(const Fringe& fringe, const double* vector) {
  const Team& team = fringe.team();
  std::optional<DensitySums> sums;
  team.host()->run_together(
      [&] { sums.emplace(team.device(), fringe.layout().partition().basis().orbitals(), false); });
  const Tally tally{{sums->same_spin(Spin::alpha), sums->same_spin(Spin::beta)}, sums->opposite()};
  fringe.for_each_shard(vector, Luggage::lines, [&](int owner, const double* source) {
    for_each_task(team.device(), fringe.rows().count(),
                  CountPairs{fringe.pairs(owner), tally, vector, source, owner == fringe.layout().owner()});
  });
  return sums->assemble(team);
}

}  // namespace sbd
