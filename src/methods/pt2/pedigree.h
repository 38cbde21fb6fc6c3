// An element of H c at any determinant, from a search for its parents in the list.
#pragma once

#include "methods/selection/sweep.h"
#include "space/lists/neighbours.h"

namespace sbd {

/// Over the parents J of a determinant D, with x_J = size x |c_J| as the sorted excitations have it.
struct Pedigree {
  bool is_listed = false;  ///< Then the rest is 0.
  double r = 0;            ///< sum H_DJ c_J.
  double largest = 0;      ///< max x_J.
  double mass = 0;         ///< sum x_J^2.
};

struct PedigreeSearch {
  ParentsView parents;
  std::array<Index, 2> string_counts;
  std::array<LinesView, 2> lines;
  LinesView alpha_strings;  ///< One line of them all.

  SBD_HOST_DEVICE Pedigree operator()(const Word* child) const {
    const StringTable strings{child, parents.strings[0].words_per_string};
    if (strings.words_per_string == 1) return search(string_at<String64>(strings, 0), string_at<String64>(strings, 1));
    return search(strings[0], strings[1]);
  }

  template <class String>
  SBD_HOST_DEVICE Pedigree search(const String& alpha, const String& beta) const {
    const int row = position_of(alpha, parents.strings[0], 0, string_counts[0]);
    const int column = position_of(beta, parents.strings[1], 0, string_counts[1]);
    if (row >= 0 && column >= 0 &&
        position_of(beta, lines[0].others, lines[0].starts[row], lines[0].starts[row + 1]) >= 0)
      return {true};

    Pedigree pedigree;
    const ExcitationsView& excitations = parents.excitations;
    const int n = excitations.orbitals;
    const auto add = [&](int parent, const String& its_alpha, const String& its_beta, const Move& move) {
      const double c = parents.weights[parent];
      const double x = excitations.size(move) * fabs(c);
      if (x == 0) return;
      pedigree = {false, pedigree.r + c * excitations.element(its_alpha, its_beta, move), fmax(pedigree.largest, x),
                  pedigree.mass + x * x};
    };
    if (row >= 0)
      lines[0].for_each_near<2>(row, beta, false,
                                [&](int j, const String& ket) { add(j, alpha, ket, move_between(beta, ket, n)); });
    if (column >= 0)
      lines[1].for_each_near<2>(column, alpha, false,
                                [&](int j, const String& ket) { add(j, ket, beta, move_between(alpha, ket, 0)); });
    alpha_strings.for_each_near<1>(0, alpha, false, [&](int line, const String& its_alpha) {
      const Single a = single_between(alpha, its_alpha);
      lines[0].for_each_near<1>(line, beta, false, [&](int j, const String& its_beta) {
        const Single b = single_between(beta, its_beta);
        add(j, its_alpha, its_beta, {n + b.p, n + b.q, a.p, a.q});
      });
    });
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

  /// Among ascending strings, or -1.
  template <class String>
  SBD_HOST_DEVICE static int position_of(const String& string, const StringTable& table, Index low, Index end) {
    low = first_without(low, end, [&](Index i) { return precedes(string_at<String>(table, i), string); });
    return low < end && !precedes(string, string_at<String>(table, low)) ? static_cast<int>(low) : -1;
  }
};

}  // namespace sbd
