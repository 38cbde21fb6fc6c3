// Bounds on runs of sorted strings, by which a search for those near a given one skips most of them.
#pragma once

#include <array>
#include <type_traits>

#include "device/device.h"
#include "space/strings/fixed_string.h"

namespace sbd {

template <class String>
SBD_HOST_DEVICE String string_at(const StringTable& table, Index i) {
  if constexpr (std::is_same_v<String, String64>) {
    return String64({table.words + i, 1});
  } else {
    return table[i];
  }
}

/// A run of height h is an aligned stretch of 16^h strings.
struct RunsView {
  static constexpr int bits = 4;
  static constexpr int length = 1 << bits;
  static constexpr int most_height = 6;

  StringTable bounds;  ///< Per run, the orbitals that any of its strings occupies, and those that all do.
  std::array<int, most_height + 1> first;  ///< By height.

  /// Whether a string of the run of that number may be within Reach moves of `own`.
  template <int Reach, class String>
  [[nodiscard]] SBD_HOST_DEVICE bool may_reach(int height, Index number, const String& own) const {
    const Index run = first[height] + number;
    const int missing = excitation_level(own, string_at<String>(bounds, 2 * run));
    const int extra = excitation_level(string_at<String>(bounds, 2 * run + 1), own);
    return (missing > extra ? missing : extra) <= Reach;
  }

  /// The length of the longest run that begins at `entry` and has no such string, or 0 if that is below `least`.
  template <int Reach, class String>
  [[nodiscard]] SBD_HOST_DEVICE Index out_of_reach(Index entry, const String& own, Index least = length,
                                                   int tallest = most_height) const {
    for (int height = lowest_bit(entry | Index{1} << bits * tallest) / bits; (Index{1} << bits * height) >= least;
         --height) {
      if (!may_reach<Reach>(height, entry >> bits * height, own)) return Index{1} << bits * height;
    }
    return 0;
  }
};

/// Where the bounds for so many strings lie in a block of words.
class Runs {
 public:
  Runs(Index strings, int string_words);

  [[nodiscard]] Index words() const { return 2 * all_ * string_words_; }
  void fill(Device& device, const Word* strings, Word* block) const;
  [[nodiscard]] RunsView view(const Word* block) const { return {{block, string_words_}, first_}; }

 private:
  [[nodiscard]] Index count(int height) const { return ceil_div(strings_, Index{1} << RunsView::bits * height); }

  Index strings_;
  int string_words_;
  std::array<int, RunsView::most_height + 1> first_{};
  Index all_ = 0;
};

}  // namespace sbd
