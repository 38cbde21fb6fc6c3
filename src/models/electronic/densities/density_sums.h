// Density matrices are summed on the device in a compact form, without the elements that symmetry supplies.
#pragma once

#include <array>
#include <future>
#include <vector>

#include "device/buffer.h"
#include "device/team.h"
#include "models/electronic/integrals/slater_condon.h"
#include "sbd/chemistry/density_matrices.h"

namespace sbd {

/// The sums for the electrons of one spin, of which the density matrices are the sum with their transposes.
struct SameSpinSums {
  double* one;  ///< [p][q].
  double* two;  ///< <p+ r+ s q> at [pair_index(p, r)][pair_index(q, s)], for p > r and q > s.
  int orbitals;

  /// Counts `weight`, the sum of c_bra c_ket over the other spin's strings. Each unordered pair of strings is to be
  /// counted once. add(address, value) adds atomically.
  template <class String, class Add>
  SBD_HOST_DEVICE void count(const String& bra, const String& ket, double weight, Add add) const {
    const auto add_two = [&](int p, int q, int r, int s, double value) {
      add(two + Index{pair_index(p, r)} * pair_count(orbitals) + pair_index(q, s), (p > r) == (q > s) ? value : -value);
    };
    const int level = excitation_level(bra, ket);
    if (level == 0) {
      for_each_occupied(ket, [&](int p) {
        add(one + Index{p} * orbitals + p, weight / 2);
        for_each_occupied(ket, [&](int r) {
          if (r < p) add_two(p, p, r, r, weight / 2);
        });
      });
    } else if (level == 1) {
      const Single move = single_between(bra, ket);
      add(one + Index{move.p} * orbitals + move.q, move.sign * weight);
      for_each_occupied(ket, [&](int r) {
        if (r != move.q) add_two(move.p, move.q, r, r, move.sign * weight);
      });
    } else if (level == 2) {
      const Double move = double_between(bra, ket);
      add_two(move.p, move.q, move.r, move.s, move.sign * weight);
    }
  }
};

/// One rank's share of the density matrices. All sums start at zero.
class DensitySums {
 public:
  /// Under `spin_flip` only the alpha sums are used, and of opposite() only those with pair (r, s) <= pair (p, q).
  DensitySums(Device& device, int orbitals, bool spin_flip);

  [[nodiscard]] SameSpinSums same_spin(Spin spin) const { return same_spin_in(sums_.data(), spin); }

  /// <E^alpha_pq E^beta_rs> at [pair_index(p, q)][r][s], for p >= q.
  [[nodiscard]] double* opposite() const { return sums_.data(); }

  /// The most that the sums take.
  [[nodiscard]] static Index bytes(int orbitals);

  /// Adds up the shares of all ranks. Collective, and only once.
  [[nodiscard]] DensityMatrices assemble(const Team& team);

 private:
  [[nodiscard]] SameSpinSums same_spin_in(double* sums, Spin spin) const;

  int orbitals_;
  bool spin_flip_;
  Buffer<double> sums_;

  /// First touches of so much memory are slow, so they run beside the sums.
  std::array<std::future<std::vector<double>>, 3> tensors_;
};

}  // namespace sbd
