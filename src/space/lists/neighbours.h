// Finds the determinants of a list that are one or two excitations away from a given one.
//
// The determinants that share a string form a line. A neighbour lies on one of the two lines through the determinant,
// or on the line of a string that is linked to one of its own. Lines are sorted, so strings that are close on a line
// agree in their high orbitals, and a search skips whole runs of them. Its cost is bounded by the number of excitations
// of a determinant, however long the lines are.
#pragma once

#include <array>
#include <memory>
#include <span>

#include "core/bisection.h"
#include "space/products/links.h"
#include "space/strings/runs.h"

namespace sbd {

template <class String>
SBD_HOST_DEVICE bool precedes(const String& left, const String& right) {
  int i = left.size() - 1;
  while (i > 0 && left[i] == right[i]) --i;
  return left[i] < right[i];
}

/// The links among all strings of a list. Partners are indices in that list, and ascend.
class StringLinks {
 public:
  /// `strings` are those of the list, on the device.
  StringLinks(Device& device, const StringList& list, const StringTable& strings);

  struct View {
    const Index* starts;
    const Link* links;

    [[nodiscard]] SBD_HOST_DEVICE Index count(int string) const { return starts[string + 1] - starts[string]; }
  };
  [[nodiscard]] View view() const { return {starts_.data(), links_.data()}; }

 private:
  Buffer<Index> starts_;
  Buffer<Link> links_;
};

/// Lines as kernels see them.
struct LinesView {
  const int* starts;    ///< Per string, its first entry. Null if there are no determinants.
  const int* elements;  ///< Per entry, the determinant's place in the vector.
  StringTable others;   ///< Per entry, its string of the other spin.
  RunsView runs;        ///< Of those.

  /// Calls visit(element, other) for the entries of a line whose other string is 1 to Reach moves from `own`.
  /// With `earlier_only`, the search ends at `own`.
  template <int Reach, class String, class Visitor>
  SBD_HOST_DEVICE void for_each_near(int line, const String& own, bool earlier_only, Visitor visit) const {
    for_each_near_among<Reach>(starts[line], starts[line + 1], own, earlier_only, visit);
  }

  /// The same for some entries of a line.
  template <int Reach, class String, class Visitor>
  SBD_HOST_DEVICE void for_each_near_among(Index begin, Index end, const String& own, bool earlier_only,
                                           Visitor visit) const {
    int tallest = 0;
    for (Index length = end - begin; length >= RunsView::length && tallest < RunsView::most_height;
         length /= RunsView::length) {
      ++tallest;
    }
    for (Index entry = begin; entry < end;) {
      if (const Index far = runs.out_of_reach<Reach>(entry, own, RunsView::length, tallest); far > 0) {
        entry += far;
        continue;
      }
      const Index first = entry;
      const Index run_end = (entry | (RunsView::length - 1)) + 1;
      entry = run_end < end && tallest > 0 ? run_end : end;
      unsigned near = 0;
      for (Index k = entry; k-- > first;) {
        near = 2 * near + (excitation_level(string_at<String>(others, k), own) <= Reach ? 1 : 0);
      }
      for (; near != 0; near &= near - 1) {
        const Index k = first + lowest_bit(near);
        const auto other = string_at<String>(others, k);
        if (earlier_only && !precedes(other, own)) return;
        if (excitation_level(other, own) > 0) visit(elements[k], other);
      }
    }
  }

  /// Calls visit(element, other) for the entry of a line, if any, whose other string is `own` with q moved to p.
  template <class String, class Visitor>
  SBD_HOST_DEVICE void find_moved(int line, const String& own, int p, int q, Visitor visit) const {
    const auto compare = [&](int entry) {
      const auto other = string_at<String>(others, entry);
      for (int i = own.size() - 1; i >= 0; --i) {
        const Word wanted =
            own[i] ^ Word { p / word_bits == i } << p % word_bits ^ Word { q / word_bits == i } << q % word_bits;
        if (other[i] != wanted) return other[i] < wanted ? -1 : 1;
      }
      return 0;
    };
    const int entry = first_without(starts[line], starts[line + 1], [&](int k) { return compare(k) < 0; });
    if (entry < starts[line + 1] && compare(entry) == 0) visit(elements[entry], string_at<String>(others, entry));
  }
};

/// Ascending determinants, grouped by their strings of each spin. All lies in one block of words, which may be sent to
/// another rank. This is only its plan.
class Lines {
 public:
  Lines(const Basis& basis, Index determinants);

  [[nodiscard]] Index words() const { return spins_[1].end; }
  [[nodiscard]] double bytes() const { return static_cast<double>(words()) * sizeof(Word); }

  /// The arguments are on the device. The determinants have the elements from `first_element` on.
  void fill(Device& device, const std::array<StringTable, 2>& strings, const Determinant* determinants,
            int first_element, Word* block) const;

  /// By Spin.
  [[nodiscard]] std::array<LinesView, 2> view(const Word* block) const;

 private:
  /// Where the arrays of a LinesView begin in the block.
  struct Places {
    Index starts, elements, others, bounds, end;
  };

  Index size_;
  int string_words_;
  std::array<Index, 2> strings_;
  Runs runs_;
  std::array<Places, 2> spins_{};
};

/// The bases of the two kinds of rule: all neighbours matter, or only those in which two unpaired electrons have
/// exchanged their spins.
struct EveryNeighbour {
  static constexpr bool only_exchanges = false;
};
struct SpinExchanges {
  static constexpr bool only_exchanges = true;
};

/// A search among some determinants. Arrays are indexed by Spin.
///
/// A rule says which neighbours matter and what they are worth. With the neighbour as the bra, it has
///   same_spin(spin, bra, ket, other), for EveryNeighbour, where one string changes and `other` does not;
///   opposite_spin(alpha_move, beta_move).
struct Neighbours {
  std::array<StringTable, 2> strings;
  std::array<StringLinks::View, 2> links;
  std::array<LinesView, 2> lines;
  bool earlier_only;  ///< Leaves out the determinants that follow the ket in the basis.

  /// Calls emit(element, worth) for every neighbour.
  template <class Rule, class Emit>
  SBD_HOST_DEVICE void for_each(Determinant ket, const Rule& rule, Emit emit) const {
    if (lines[0].starts == nullptr) return;
    if (strings[0].words_per_string == 1) return search<String64>(ket, rule, emit);
    search<StringView>(ket, rule, emit);
  }

  template <class String, class Rule, class Emit>
  SBD_HOST_DEVICE void search(Determinant ket, const Rule& rule, Emit emit) const {
    if constexpr (!Rule::only_exchanges) {
      for (int side = 0; side < 2; ++side) {
        const int line = side == 0 ? ket.alpha : ket.beta;
        const auto fixed = string_at<String>(strings[side], line);
        const auto moving = string_at<String>(strings[1 - side], side == 0 ? ket.beta : ket.alpha);
        lines[side].for_each_near<2>(line, moving, earlier_only, [&](int element, const String& bra) {
          emit(element, rule.same_spin(static_cast<Spin>(1 - side), bra, moving, fixed));
        });
      }
    }

    // Either string's links lead to all the rest, so it follows the fewer.
    const int side = links[0].count(ket.alpha) <= links[1].count(ket.beta) ? 0 : 1;
    const int linked = side == 0 ? ket.alpha : ket.beta;
    const int other = side == 0 ? ket.beta : ket.alpha;
    const auto moving = string_at<String>(strings[1 - side], other);
    for (Index k = links[side].starts[linked]; k < links[side].starts[linked + 1]; ++k) {
      const Link link = links[side].links[k];
      if (earlier_only && side == 0 && link.partner > linked) break;
      const Single first{link.p, link.q, link.sign};
      const auto visit = [&](int element, const String& bra) {
        const Single second = single_between(bra, moving);
        emit(element, side == 0 ? rule.opposite_spin(first, second) : rule.opposite_spin(second, first));
      };
      if constexpr (Rule::only_exchanges) {
        const Word* words = strings[1 - side][other].units;
        const bool is_later = earlier_only && side == 1 && link.q > link.p;
        if (is_occupied(words, link.p) && !is_occupied(words, link.q) && !is_later)
          lines[side].find_moved(link.partner, moving, link.q, link.p, visit);
      } else {
        lines[side].for_each_near<1>(link.partner, moving, earlier_only && side == 1, visit);
      }
    }
  }
};

}  // namespace sbd
