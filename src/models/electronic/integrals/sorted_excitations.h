// The excitations of a determinant, from those with the largest elements of H down.
//
// The size of a double excitation's element depends on its four orbitals alone, so for each pair of orbitals that is
// vacated, the pairs that may be filled are sorted by it. A single's element depends on all electrons. It is sorted by
// a stand-in: its size at a reference determinant, plus a part of the most that one move away from that can add.
#pragma once

#include <array>
#include <cmath>
#include <cstdint>
#include <vector>

#include "core/bisection.h"
#include "device/buffer.h"
#include "models/electronic/integrals/slater_condon.h"
#include "sbd/basis/basis.h"
#include "space/strings/point_group.h"

namespace sbd {

/// The strings of a determinant, indexed by Spin.
using StringPair = std::array<StringView, 2>;

/// Electrons go from q to p and from s to r; or in a single, where s = q and r = p, only one does. These are spin
/// orbitals, with those of beta after those of alpha. If the spins differ, q is the beta one.
struct Move {
  int p;
  int q;
  int r;
  int s;
};

struct Filling {
  double tail;  ///< The sum of the squared sizes from this one on.
  float size;
  std::uint8_t p;
  std::uint8_t r;
};

/// Where the electrons in the spin orbitals q and s can go, unless others are there.
struct Vacancy {
  int q;
  int s;
  const Filling* begin;
  const Filling* end;

  /// The first filling with size x magnitude of at most `bar`.
  [[nodiscard]] SBD_HOST_DEVICE const Filling* first_below(double magnitude, double bar) const {
    const auto is_above = [&](const Filling* filling) { return filling->size * magnitude > bar; };
    if (begin == end || !is_above(begin)) return begin;  // As for most determinants of a list.
    return first_without(begin + 1, end, is_above);
  }
  [[nodiscard]] SBD_HOST_DEVICE double tail(const Filling* first) const { return first == end ? 0 : first->tail; }
};

/// The tables, on the host or on a device, for determinants with the electrons of the reference.
struct ExcitationsView {
  static constexpr double part_of_a_move = 0.25;  ///< About what a move typically adds.

  IntegralsView integrals;
  int orbitals;
  bool restricted;
  int electrons[2];
  Word reference[2][max_words];
  const std::uint8_t* irreps;
  const Index* starts;  ///< Of the doubles, by SpinPair, q and s.
  const Filling* doubles;
  const Filling* singles;     ///< `orbitals` for each q.
  const float* single_sizes;  ///< The same by p.

  [[nodiscard]] SBD_HOST_DEVICE int side(int spin_orbital) const { return spin_orbital < orbitals ? 0 : 1; }
  [[nodiscard]] SBD_HOST_DEVICE int orbital(int spin_orbital) const {
    return spin_orbital - side(spin_orbital) * orbitals;
  }

  [[nodiscard]] SBD_HOST_DEVICE int vacancies() const { return pair_count(electrons[0] + electrons[1]); }

  [[nodiscard]] SBD_HOST_DEVICE Vacancy vacancy(const StringPair& parent, int number) const {
    const auto place = [&](int electron) {
      return electron < electrons[0] ? nth_occupied(parent[0], electron)
                                     : orbitals + nth_occupied(parent[1], electron - electrons[0]);
    };
    const auto [high, low] = nth_pair(number);
    const int q = place(high);
    const int s = place(low);
    if (q == s) return {q, s, singles + Index{q} * orbitals, singles + Index{q + 1} * orbitals};
    const SpinPair spins = side(q) != side(s)           ? SpinPair::alpha_beta
                           : side(q) == 0 || restricted ? SpinPair::alpha_alpha
                                                        : SpinPair::beta_beta;
    const Index* range = starts + (Index{static_cast<int>(spins)} * orbitals + orbital(q)) * orbitals + orbital(s);
    return {q, s, doubles + range[0], doubles + range[1]};
  }

  [[nodiscard]] SBD_HOST_DEVICE bool is_free(const StringPair& parent, const Vacancy& vacancy,
                                             const Filling& filling) const {
    return !is_occupied((side(vacancy.q) == 0 ? parent[0] : parent[1]).units, filling.p) &&
           !is_occupied((side(vacancy.s) == 0 ? parent[0] : parent[1]).units, filling.r);
  }
  [[nodiscard]] SBD_HOST_DEVICE Move move(const Vacancy& vacancy, const Filling& filling) const {
    return {side(vacancy.q) * orbitals + filling.p, vacancy.q, side(vacancy.s) * orbitals + filling.r, vacancy.s};
  }

  /// No element of a vacancy is more than so many times its size.
  [[nodiscard]] SBD_HOST_DEVICE double slack(const StringPair& parent, const Vacancy& vacancy) const {
    constexpr double of_a_float = 1 + 1e-6;
    if (vacancy.q != vacancy.s) return of_a_float;
    const int words = words_for(orbitals);
    const int moves =
        excitation_level(parent[0], {reference[0], words}) + excitation_level(parent[1], {reference[1], words});
    return of_a_float * (moves > 0 ? moves / part_of_a_move : 1);
  }

  /// The element of a double, without its sign.
  [[nodiscard]] SBD_HOST_DEVICE double integral(const Move& move) const {
    const int p = orbital(move.p), q = orbital(move.q), r = orbital(move.r), s = orbital(move.s);
    if (side(move.q) != side(move.s)) return integrals.opposite_spin(pair_index(r, s), pair_index(p, q));
    return integrals.of(static_cast<Spin>(side(move.q))).antisymmetric(p, q, r, s);
  }

  /// That of the move's filling, or 0 if symmetry forbids it.
  [[nodiscard]] SBD_HOST_DEVICE float size(const Move& move) const {
    if (move.q == move.s) return single_sizes[move.q * orbitals + orbital(move.p)];
    const int irrep =
        irreps[orbital(move.p)] ^ irreps[orbital(move.q)] ^ irreps[orbital(move.r)] ^ irreps[orbital(move.s)];
    return irrep == 0 ? static_cast<float>(fabs(integral(move))) : 0;
  }

  /// <child|H|parent>.
  template <class String>
  [[nodiscard]] SBD_HOST_DEVICE double element(const String& alpha, const String& beta, const Move& move) const {
    const int p = orbital(move.p), q = orbital(move.q), r = orbital(move.r), s = orbital(move.s);
    const bool of_alpha = side(move.q) == 0;
    const String& own = of_alpha ? alpha : beta;
    if (move.q == move.s)
      return move_sign(own, p, q) *
             integrals.single(of_alpha ? Spin::alpha : Spin::beta, own, p, q, of_alpha ? beta : alpha);
    return integral(move) * (side(move.q) == side(move.s) ? double_sign(own, p, q, r, s)
                                                          : move_sign(beta, p, q) * move_sign(alpha, r, s));
  }

  /// Calls visit(move) for the excitations of a vacancy with size x magnitude > bar.
  template <class Visitor>
  SBD_HOST_DEVICE void for_each_above(const StringPair& parent, const Vacancy& vacancy, double magnitude, double bar,
                                      Visitor visit) const {
    for (const Filling* next = vacancy.begin; next != vacancy.end && next->size * magnitude > bar; ++next) {
      if (is_free(parent, vacancy, *next)) visit(move(vacancy, *next));
    }
  }

  /// Writes the alpha words and then the beta words of a child.
  SBD_HOST_DEVICE void write_child(const StringPair& parent, const Move& move, Word* child) const {
    const int words = words_for(orbitals);
    for (int i = 0; i < words; ++i) {
      child[i] = parent[0][i];
      child[words + i] = parent[1][i];
    }
    const auto flip = [&](int spin_orbital) {
      flip_orbital(child + Index{side(spin_orbital)} * words, orbital(spin_orbital));
    };
    flip(move.p);
    flip(move.q);
    if (move.q == move.s) return;
    flip(move.r);
    flip(move.s);
  }
};

class SortedExcitations {
 public:
  /// Leaves out what the group forbids, and the doubles with elements of at most `least`. The integrals must outlive
  /// it.
  SortedExcitations(const Integrals& integrals, const PointGroup& group, double least);

  /// The memory that it would take, on the host and on a GPU each.
  [[nodiscard]] static Index bytes(const Integrals& integrals, const PointGroup& group, double least);

  /// Takes the most frequent strings of a basis for the reference. Collective.
  void refer_to(const Basis& basis);

  /// About the number that a determinant like the reference has.
  [[nodiscard]] double per_determinant() const;

  /// Both last until the next refer_to(). `integrals` are those on the device.
  [[nodiscard]] const ExcitationsView& on_host() const { return view_; }
  [[nodiscard]] ExcitationsView on(Device& device, const IntegralsView& integrals);

 private:
  ExcitationsView view_{};
  std::vector<std::uint8_t> irreps_;
  double rounding_;
  std::vector<Index> starts_;
  std::vector<Filling> doubles_;
  std::vector<Filling> singles_;
  std::vector<float> single_sizes_;

  struct GpuCopy {
    int ordinal = cpu_ordinal;
    Buffer<std::uint8_t> irreps;
    Buffer<Index> starts;
    Buffer<Filling> doubles;
    Buffer<Filling> singles;
    Buffer<float> single_sizes;
  };
  GpuCopy copy_;
};

}  // namespace sbd
