// The kernels of the direct engine, for both back ends.
//
// Each is called as kernel(outer, inner). Calls that differ in `outer` write to different elements, so a CPU thread
// that takes a whole `outer` needs no atomics. On a GPU every call is a thread, and `inner` runs along the lanes of a
// warp.
#pragma once

#include <array>
#include <type_traits>

#include "flags/use_32bit_parity.h"
#include "flags/use_vectorization.h"
#include "models/electronic/direct/excitation_list.h"
#include "models/electronic/integrals/slater_condon.h"
#include "space/products/partition.h"
#include "space/strings/fixed_string.h"

// A GPU thread's arrays stay in registers only if the loops over them unroll.
#ifdef __CUDA_ARCH__
#define SBD_UNROLL _Pragma("unroll")
#else
#define SBD_UNROLL
#endif

namespace sbd::direct {

/// A call takes a group of consecutive entries, and sums those of one bra before it adds to the target.
inline constexpr int group_size = build::use_vectorization ? 8 : 1;

using Sign = std::conditional_t<build::use_32bit_parity, std::int8_t, int>;

/// The bra serves as well as the ket of a single excitation: they agree on the orbitals between p and q.
template <class String>
SBD_HOST_DEVICE Sign sign_of_move(const String& string, int p, int q) {
  if constexpr (build::use_32bit_parity) {
    return move_sign_32bit(string, p, q);
  } else {
    return move_sign(string, p, q);
  }
}

SBD_HOST_DEVICE inline double with_sign(int sign, double value) { return sign < 0 ? -value : value; }

SBD_HOST_DEVICE inline void add_to(double* element, double value) {
#ifdef __CUDA_ARCH__
  if (value != 0) atomicAdd(element, value);
#else
  *element += value;
#endif
}

/// The blocks that a kernel reads and writes.
struct Operands {
  const double* source;
  Block from;
  double* target;
  Block to;
};

/// The spin whose electrons move, beside the spectator strings of the other spin.
struct MovingSpin {
  Spin spin;
  SameSpinIntegrals same;
  IntegralsView integrals;
  StringTable strings;
  StringTable spectators;
};

/// <bra, spectator|H|ket, spectator> for one moved electron, which feels the spectator's Coulomb field.
template <class String>
class SingleElement {
 public:
  SBD_HOST_DEVICE SingleElement(const MovingSpin& moving, const ExcitationView& list, Index k) {
    const String ket(moving.strings[list.ket[k]]);
    const int p = list.creation[k][0];
    const int q = list.annihilation[k][0];
    own_ = moving.same.single(ket, p, q);
    pair_ = pair_index(p, q);
    sign_ = sign_of_move(ket, p, q);
  }

  [[nodiscard]] SBD_HOST_DEVICE double beside(const MovingSpin& moving, int spectator) const {
    return with_sign(sign_, own_ + moving.integrals.field(moving.spin, pair_, String(moving.spectators[spectator])));
  }

 private:
  double own_;
  int pair_;
  Sign sign_;
};

/// The same for two moved electrons, whatever the spectator.
template <class String>
class DoubleElement {
 public:
  SBD_HOST_DEVICE DoubleElement(const MovingSpin& moving, const ExcitationView& list, Index k) {
    const MovedOrbitals to = list.creation[k];
    const MovedOrbitals from = list.annihilation[k];
    const int sign = sign_of_move(String(moving.strings[list.ket[k]]), to[0], from[0]) *
                     sign_of_move(String(moving.strings[list.bra[k]]), to[1], from[1]);
    value_ = with_sign(sign, moving.same.antisymmetric(to[0], from[0], to[1], from[1]));
  }

  [[nodiscard]] SBD_HOST_DEVICE double beside(const MovingSpin& /*moving*/, int /*spectator*/) const { return value_; }

 private:
  double value_;
};

/// sigma[bra, spectator] += element C[ket, spectator], or the transpose of that for beta.
///
/// A call evaluates each entry once for `depth` spectators. For alpha, the lanes of a warp share their entries and take
/// neighbouring columns, so loads and atomics coalesce. For beta they share rows and take neighbouring entries, whose
/// amplitudes lie in one block of kets.
template <class Element>
struct SameSpinKernel {
  static constexpr int depth = 8;

  MovingSpin moving;
  ExcitationView list;
  Operands operands;
  Range spectators;
  int lane_bits;  ///< 2^lane_bits consecutive calls share a group of entries.

  [[nodiscard]] Index outer_count() const { return ceil_div(spectators.size(), depth << lane_bits); }
  [[nodiscard]] Index inner_count() const { return ceil_div(list.size, group_size) << lane_bits; }

  SBD_HOST_DEVICE void operator()(Index outer, Index inner) const {
    const int lanes = 1 << lane_bits;
    const int first = spectators.begin + static_cast<int>(outer * depth * lanes + (inner & (lanes - 1)));
    const Index begin = (inner >> lane_bits) * group_size;
    const Index end = begin + group_size < list.size ? begin + group_size : list.size;
    const Index source_step = at(operands.from, 0, lanes) - at(operands.from, 0, 0);
    const Index target_step = at(operands.to, 0, lanes) - at(operands.to, 0, 0);
    std::array<double, depth> sums{};
    for (Index k = begin; k < end; ++k) {
      const Element element(moving, list, k);
      const Index ket = at(operands.from, list.ket[k], first);
      SBD_UNROLL
      for (int j = 0; j < depth; ++j) {
        const int spectator = first + j * lanes;
        if (spectator >= spectators.end) continue;
        sums[j] += element.beside(moving, spectator) * operands.source[ket + j * source_step];
      }
      if (k + 1 < end && list.bra[k + 1] == list.bra[k]) continue;

      const Index bra = at(operands.to, list.bra[k], first);
      SBD_UNROLL
      for (int j = 0; j < depth; ++j) {
        if (first + j * lanes < spectators.end) add_to(operands.target + bra + j * target_step, sums[j]);
        sums[j] = 0;
      }
    }
  }

  [[nodiscard]] SBD_HOST_DEVICE Index at(const Block& block, int string, int spectator) const {
    return moving.spin == Spin::alpha ? block.at(string, spectator) : block.at(spectator, string);
  }
};

/// sigma[a', b'] += sign_a sign_b (pq|rs) C[a, b], where a' = sign_a p+ q a and b' = sign_b r+ s b.
///
/// A call takes one alpha bra with all of its entries, and a group of beta entries. An element costs two loads: its
/// amplitude, from a block of kets that the warp shares, and its integral, from a row pq that the warp shares. There is
/// at most one atomic for all the alpha entries of a beta entry.
template <class String>
struct AlphaBetaKernel {
  IntegralsView integrals;
  AxisView alpha_axis;
  AxisView beta_axis;
  ExcitationView alpha;
  const Index* row_starts;
  Index rows;
  ExcitationView beta;
  Operands operands;
  bool spin_flip;

  [[nodiscard]] Index outer_count() const { return rows; }
  [[nodiscard]] Index inner_count() const { return ceil_div(beta.size, group_size); }

  SBD_HOST_DEVICE void operator()(Index row, Index group) const {
    const int alpha_bra = alpha.bra[row_starts[row]];
    std::array<int, group_size> columns{};
    std::array<int, group_size> pairs{};
    bool wanted = false;
    SBD_UNROLL
    for (int j = 0; j < group_size; ++j) {
      const Index k = group * group_size + j;
      if (k >= beta.size) continue;  // It reads column 0 and pair 0 below, and its sum is dropped.
      columns[j] = beta.ket[k] - operands.from.columns.begin;
      pairs[j] = pair_index(beta.creation[k][0], beta.annihilation[k][0]);
      wanted |= weight(alpha_bra, beta.bra[k]) != 0;
    }
    if (!wanted) return;

    const String alpha_string(alpha_axis.strings[alpha_bra]);
    std::array<double, group_size> sums{};
    for (Index k = row_starts[row]; k < row_starts[row + 1]; ++k) {
      const int p = alpha.creation[k][0];
      const int q = alpha.annihilation[k][0];
      const Sign sign = sign_of_move(alpha_string, p, q);
      const double* amplitudes = operands.source + operands.from.at(alpha.ket[k], operands.from.columns.begin);
      SBD_UNROLL
      for (int j = 0; j < group_size; ++j) {
        sums[j] += with_sign(sign, integrals.opposite_spin(pair_index(p, q), pairs[j])) * amplitudes[columns[j]];
      }
    }
    add_group(alpha_bra, group * group_size, sums);
  }

  SBD_HOST_DEVICE void add_group(int alpha_bra, Index first, const std::array<double, group_size>& sums) const {
    double sum = 0;
    SBD_UNROLL
    for (int j = 0; j < group_size; ++j) {
      const Index k = first + j;
      if (k >= beta.size) continue;
      const int bra = beta.bra[k];
      const String string(beta_axis.strings[bra]);
      sum += with_sign(sign_of_move(string, beta.creation[k][0], beta.annihilation[k][0]), sums[j]);
      if (j + 1 < group_size && k + 1 < beta.size && beta.bra[k + 1] == bra) continue;
      add_to(operands.target + operands.to.at(alpha_bra, bra), weight(alpha_bra, bra) * sum);
      sum = 0;
    }
  }

  /// Under spin flip, the half is what lies below the diagonal of sigma, and half of the diagonal.
  [[nodiscard]] SBD_HOST_DEVICE double weight(int alpha_bra, int beta_bra) const {
    if (!spin_flip) return 1;
    const int below = alpha_axis.order(alpha_bra) - beta_axis.order(beta_bra);
    return below > 0 ? 1 : below == 0 ? 0.5 : 0;
  }
};

}  // namespace sbd::direct
