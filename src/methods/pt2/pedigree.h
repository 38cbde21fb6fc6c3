// An element of H c at any determinant, from a search for its parents in the list.
#pragma once

#include "device/kernels.h"
#include "methods/selection/parents.h"
#include "space/lists/neighbours.h"
#include "space/strings/string_numbers.h"

namespace sbd {

/// Over the parents J of a determinant D, with x_J = size x |c_J| as the sorted excitations have it.
struct Pedigree {
  double r = 0;        ///< sum H_DJ c_J.
  double largest = 0;  ///< max x_J.
  double mass = 0;     ///< sum x_J^2.
};

/// Among this rank's parents.
struct PedigreeSearch {
  ParentsView parents;
  std::array<StringNumbers::View, 2> numbers;
  std::array<LinesView, 2> lines;

  [[nodiscard]] SBD_HOST_DEVICE bool is_listed(const StringTable& child) const {
    const int row = numbers[0].of(child[0]);
    if (row < 0 || parents.size == 0) return false;
    const int end = lines[0].starts[row + 1];
    const int entry =
        first_without(lines[0].starts[row], end, [&](int k) { return precedes(lines[0].others[k], child[1]); });
    return entry < end && !precedes(child[1], lines[0].others[entry]);
  }

  /// `child` has the two strings. All lanes call it, and get the result.
  template <int Count>
  SBD_HOST_DEVICE Pedigree operator()(const StringTable& child, Lanes<Count> lanes) const {
    if (parents.size == 0) return {};
    const Pedigree own = child.words_per_string == 1 ? search<String64>(child, lanes.index, Count)
                                                     : search<StringView>(child, lanes.index, Count);
    return {lanes.sum(own.r), lanes.reduce(own.largest, [](double a, double b) { return fmax(a, b); }),
            lanes.sum(own.mass)};
  }

  /// Lanes share the entries of the two lines through the child, and the single excitations of its alpha string.
  template <class String>
  [[nodiscard]] SBD_HOST_DEVICE Pedigree search(const StringTable& child, int lane, int lanes) const {
    const String alpha = string_at<String>(child, 0);
    const String beta = string_at<String>(child, 1);
    const ExcitationsView& excitations = parents.excitations;
    const int n = excitations.orbitals;
    Pedigree pedigree;
    const auto add = [&](int parent, const String& its_alpha, const String& its_beta, const Move& move) {
      const double c = parents.weights[parent];
      const double x = excitations.size(move) * fabs(c);
      if (x == 0) return;
      pedigree = {pedigree.r + c * excitations.element(its_alpha, its_beta, move), fmax(pedigree.largest, x),
                  pedigree.mass + x * x};
    };
    for (int side = 0; side < 2; ++side) {
      const int line = numbers[side].of(child[side]);
      if (line < 0) continue;
      const Index begin = lines[side].starts[line];
      const Index length = lines[side].starts[line + 1] - begin;
      const String& moving = side == 0 ? beta : alpha;
      lines[side].template for_each_near_among<2>(begin + length * lane / lanes, begin + length * (lane + 1) / lanes,
                                                  moving, false, [&](int j, const String& ket) {
                                                    add(j, side == 0 ? alpha : ket, side == 0 ? ket : beta,
                                                        move_between(moving, ket, side == 0 ? n : 0));
                                                  });
    }
    PackedKey key(child[0], n);
    for (int q = lane; q < n; q += lanes) {
      if (is_occupied(child[0].units, q)) continue;
      for_each_occupied(alpha, [&](int p) {
        const int line = numbers[0].of_moved(key, q, p);
        if (line < 0) return;
        lines[0].template for_each_near<1>(line, beta, false, [&](int j, const String& its_beta) {
          const Single b = single_between(beta, its_beta);
          add(j, string_at<String>(parents.strings[0], line), its_beta, {n + b.p, n + b.q, p, q});
        });
      });
    }
    return pedigree;
  }

  template <class String>
  SBD_HOST_DEVICE static Move move_between(const String& bra, const String& ket, int first) {
    if (excitation_level(bra, ket) == 1) {
      const Single move = single_between(bra, ket);
      return {first + move.p, first + move.q, first + move.p, first + move.q};
    }
    const Double move = double_between(bra, ket);
    return {first + move.p, first + move.q, first + move.r, first + move.s};
  }
};

}  // namespace sbd
