// The Slater-Condon rules, for the host and the GPU. A determinant is its alpha creation operators followed by its beta
// ones, so the two spins contribute independent signs.
#pragma once

#include "sbd/chemistry/integrals.h"
#include "space/strings/string_view.h"

namespace sbd {

/// The integrals among the electrons of one spin, packed as in Integrals.
struct SameSpinIntegrals {
  const double* one;
  const double* two;
  Index pairs;

  /// (pq|rs) - (ps|rq).
  [[nodiscard]] SBD_HOST_DEVICE double antisymmetric(int p, int q, int r, int s) const {
    return two[pair_index(p, q) * pairs + pair_index(r, s)] - two[pair_index(p, s) * pairs + pair_index(r, q)];
  }

  template <class String>
  [[nodiscard]] SBD_HOST_DEVICE double diagonal(const String& string) const {
    double energy = 0;
    for_each_occupied(string, [&](int p) {
      energy += one[pair_index(p, p)];
      for_each_occupied(string, [&](int r) {
        if (r < p) energy += antisymmetric(p, p, r, r);
      });
    });
    return energy;
  }

  /// h_pq + sum_r [(pq|rr) - (pr|rq)], without the sign. The term r = q is zero, so the sum may run over the whole ket.
  template <class String>
  [[nodiscard]] SBD_HOST_DEVICE double single(const String& ket, int p, int q) const {
    double value = one[pair_index(p, q)];
    for_each_occupied(ket, [&](int r) { value += antisymmetric(p, q, r, r); });
    return value;
  }

  /// <bra|H|ket> for different strings, and 0 for equal ones.
  template <class String>
  [[nodiscard]] SBD_HOST_DEVICE double off_diagonal(const String& bra, const String& ket) const {
    const int level = excitation_level(bra, ket);
    if (level == 1) {
      const Single move = single_between(bra, ket);
      return move.sign * single(ket, move.p, move.q);
    }
    if (level != 2) return 0;
    const Double move = double_between(bra, ket);
    return move.sign * antisymmetric(move.p, move.q, move.r, move.s);
  }
};

/// Pointers to all integrals, on the host or on a device.
struct IntegralsView {
  SameSpinIntegrals alpha;
  SameSpinIntegrals beta;
  const double* opposite;

  [[nodiscard]] SBD_HOST_DEVICE const SameSpinIntegrals& of(Spin spin) const {
    return spin == Spin::alpha ? alpha : beta;
  }

  [[nodiscard]] SBD_HOST_DEVICE double opposite_spin(int alpha_pair, int beta_pair) const {
    return opposite[alpha_pair * alpha.pairs + beta_pair];
  }

  /// sum_r (pq|rr): the Coulomb field of the other spin's electrons on the orbital pair pq of `spin`.
  template <class String>
  [[nodiscard]] SBD_HOST_DEVICE double field(Spin spin, int pair, const String& other) const {
    double value = 0;
    for_each_occupied(other, [&](int r) {
      value += spin == Spin::alpha ? opposite_spin(pair, pair_index(r, r)) : opposite_spin(pair_index(r, r), pair);
    });
    return value;
  }

  /// The element for a move of one electron of `spin` in `ket`, beside the unchanged string `other`, without the sign.
  template <class String>
  [[nodiscard]] SBD_HOST_DEVICE double single(Spin spin, const String& ket, int p, int q, const String& other) const {
    return of(spin).single(ket, p, q) + field(spin, pair_index(p, q), other);
  }

  /// Without the constant term.
  template <class String>
  [[nodiscard]] SBD_HOST_DEVICE double diagonal(const String& alpha_string, const String& beta_string) const {
    double energy = alpha.diagonal(alpha_string) + beta.diagonal(beta_string);
    for_each_occupied(alpha_string, [&](int p) { energy += field(Spin::alpha, pair_index(p, p), beta_string); });
    return energy;
  }

  /// <bra|H|ket> for any two determinants, without the constant term.
  template <class String>
  [[nodiscard]] SBD_HOST_DEVICE double element(const String& bra_alpha, const String& bra_beta, const String& ket_alpha,
                                               const String& ket_beta) const {
    const int alpha_level = excitation_level(bra_alpha, ket_alpha);
    const int beta_level = excitation_level(bra_beta, ket_beta);
    if (alpha_level + beta_level > 2) return 0;
    if (alpha_level == 2) return alpha.off_diagonal(bra_alpha, ket_alpha);
    if (beta_level == 2) return beta.off_diagonal(bra_beta, ket_beta);
    if (alpha_level + beta_level == 0) return diagonal(ket_alpha, ket_beta);
    const Single a = alpha_level == 1 ? single_between(bra_alpha, ket_alpha) : Single{};
    const Single b = beta_level == 1 ? single_between(bra_beta, ket_beta) : Single{};
    if (beta_level == 0) return a.sign * single(Spin::alpha, ket_alpha, a.p, a.q, ket_beta);
    if (alpha_level == 0) return b.sign * single(Spin::beta, ket_beta, b.p, b.q, ket_alpha);
    return a.sign * b.sign * opposite_spin(pair_index(a.p, a.q), pair_index(b.p, b.q));
  }
};

inline IntegralsView view_of(const Integrals& integrals) {
  const Index pairs = pair_count(integrals.orbitals());
  return {{integrals.one_electron(Spin::alpha).data(), integrals.two_electron(SpinPair::alpha_alpha).data(), pairs},
          {integrals.one_electron(Spin::beta).data(), integrals.two_electron(SpinPair::beta_beta).data(), pairs},
          integrals.two_electron(SpinPair::alpha_beta).data()};
}

/// <bra|S^2|ket>, from S^2 = Sz^2 + N/2 - sum_pq E^alpha_pq E^beta_qp.
template <class String>
SBD_HOST_DEVICE double spin_square_element(const String& bra_alpha, const String& bra_beta, const String& ket_alpha,
                                           const String& ket_beta) {
  const int level = excitation_level(bra_alpha, ket_alpha);
  if (level > 1 || level != excitation_level(bra_beta, ket_beta)) return 0;
  if (level == 0) {
    const int up = excitation_level(ket_alpha, ket_beta);  // The unpaired electrons of each spin.
    const int down = excitation_level(ket_beta, ket_alpha);
    return 0.25 * (up - down) * (up - down) + 0.5 * (up + down);
  }
  const Single a = single_between(bra_alpha, ket_alpha);
  const Single b = single_between(bra_beta, ket_beta);
  return a.p == b.q && a.q == b.p ? -a.sign * b.sign : 0;
}

}  // namespace sbd
