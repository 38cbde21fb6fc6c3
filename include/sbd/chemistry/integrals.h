#pragma once

#include <array>
#include <span>
#include <vector>

#include "sbd/core/types.h"

namespace sbd {

/// Restricted integrals serve both spins; unrestricted ones have a set per spin.
enum class Orbitals : std::uint8_t { restricted, unrestricted };

/// Which spins the two orbital pairs of (pq|rs) have. In `alpha_beta`, pq is the alpha pair.
enum class SpinPair : std::uint8_t { alpha_alpha, beta_beta, alpha_beta };

/// H = constant + sum h_pq E_pq + 1/2 sum (pq|rs) (E_pq E_rs - delta_qr E_ps), over real orbitals counted from 0.
///
/// All integrals start at zero. A setter also sets the images under permutational symmetry, and throws InputError for
/// an index out of range or a value that is not finite. With restricted orbitals, spin arguments make no difference.
class Integrals {
 public:
  explicit Integrals(int orbitals, Orbitals kind = Orbitals::restricted);

  /// The memory that integrals of so many orbitals take, however many of them are zero.
  [[nodiscard]] static Index bytes(int orbitals, Orbitals kind);
  [[nodiscard]] Index bytes() const { return bytes(orbitals_, kind_); }

  [[nodiscard]] int orbitals() const { return orbitals_; }
  [[nodiscard]] bool restricted() const { return kind_ == Orbitals::restricted; }
  [[nodiscard]] double constant() const { return constant_; }

  /// h_pq at [pair_index(p, q)].
  [[nodiscard]] std::span<const double> one_electron(Spin spin = Spin::alpha) const { return one_[slot(spin)]; }

  /// (pq|rs), in chemists' order, at [pair_index(p, q) * pair_count(orbitals) + pair_index(r, s)].
  [[nodiscard]] std::span<const double> two_electron(SpinPair spins = SpinPair::alpha_alpha) const {
    return two_[slot(spins)];
  }

  void set_constant(double value);
  void set_one_electron(int p, int q, double value, Spin spin = Spin::alpha);
  void set_two_electron(int p, int q, int r, int s, double value, SpinPair spins = SpinPair::alpha_alpha);

  /// Every array of integrals, for copying them whole between ranks.
  [[nodiscard]] std::vector<std::span<double>> storage();

 private:
  template <class Enum>
  [[nodiscard]] std::size_t slot(Enum spins) const {
    return restricted() ? 0 : static_cast<std::size_t>(spins);
  }
  [[nodiscard]] std::size_t checked_pair(int p, int q) const;

  int orbitals_;
  Orbitals kind_;
  double constant_ = 0;
  std::array<std::vector<double>, 2> one_;
  std::array<std::vector<double>, 3> two_;
};

}  // namespace sbd
