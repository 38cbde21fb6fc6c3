#pragma once

#include <array>
#include <cmath>
#include <span>
#include <vector>

#include "core/grouped.h"
#include "sbd/basis/string_list.h"
#include "space/strings/point_group.h"
#include "space/strings/string_axis.h"

namespace sbd {

/// Strings or orbital pairs, numbered within their irreps.
struct IrrepNumbering {
  std::vector<std::uint8_t> irreps;
  std::vector<int> places;
  Grouped<int> members;

  IrrepNumbering(std::vector<std::uint8_t> irreps_of_items, int irrep_count);
  static IrrepNumbering of_strings(const StringList& strings, const PointGroup& group);
  static IrrepNumbering of_pairs(const PointGroup& group);

  [[nodiscard]] int count(int irrep) const {
    return static_cast<int>(members.starts[irrep + 1] - members.starts[irrep]);
  }
  [[nodiscard]] std::span<const int> in(int irrep) const {
    return {members.values.data() + members.starts[irrep], static_cast<std::size_t>(count(irrep))};
  }
};

/// target = sign p+ q source. The source and the pair are numbered within their irreps.
struct Arrival {
  int source;
  int signed_pair;  ///< Twice the pair, plus 1 for a negative sign.
};

/// The strings of one spin of a product, and their single excitations. These *targets* are numbered anew: first those
/// inside the list and then those outside, each by irrep, and then with the most arrivals first.
class Reach {
 public:
  /// The strings must outlive it.
  Reach(const StringList& strings, const PointGroup& group, const IrrepNumbering& pairs);

  /// The most memory that making it may take with so many targets, or with any number; and its copy on a device.
  [[nodiscard]] static double bytes(const StringList& strings, double targets = HUGE_VAL);

  [[nodiscard]] const StringList& strings() const { return strings_; }
  [[nodiscard]] const IrrepNumbering& sources() const { return sources_; }

  [[nodiscard]] int targets() const { return ends_.back(); }
  [[nodiscard]] Range inside(int irrep) const { return {ends_[irrep], ends_[irrep + 1]}; }
  [[nodiscard]] Range outside(int irrep) const { return inside(irreps_ + irrep); }
  [[nodiscard]] const std::vector<Word>& words() const { return words_; }
  [[nodiscard]] StringView string(Index target) const {
    return StringTable{words_.data(), strings_.words_per_string()}[target];
  }

  /// The position in the list of a target that is inside it.
  [[nodiscard]] int position(int target) const { return positions_[target]; }

  /// By target x irreps + the irrep of the source.
  [[nodiscard]] const Grouped<Arrival>& arrivals() const { return arrivals_; }
  [[nodiscard]] std::span<const Arrival> arrivals(Index target, int source_irrep) const {
    const Index* starts = &arrivals_.starts[target * irreps_ + source_irrep];
    return std::span(arrivals_.values).subspan(starts[0], starts[1] - starts[0]);
  }
  [[nodiscard]] Index arrivals_at(Range targets) const {
    return arrivals_.starts[Index{targets.end} * irreps_] - arrivals_.starts[Index{targets.begin} * irreps_];
  }

 private:
  const StringList& strings_;
  int irreps_;
  IrrepNumbering sources_;
  std::vector<int> ends_;
  std::vector<Word> words_;
  std::vector<int> positions_;
  Grouped<Arrival> arrivals_;
};

}  // namespace sbd
