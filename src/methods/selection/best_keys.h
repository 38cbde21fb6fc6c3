#pragma once

#include <vector>

#include "sbd/core/bits.h"
#include "sbd/parallel/communicator.h"

namespace sbd {

/// The keys with the highest positive scores, of distinct ones that are offered. Of equal scores the smaller key wins,
/// so the order of the offers makes no difference.
class BestKeys {
 public:
  BestKeys(int width, Index most) : width_(width), most_(most) {}

  /// No offer below this can win any more.
  [[nodiscard]] double bar() const { return bar_; }

  void offer(const Word* key, double score);

  /// Leaves the best of all ranks' keys on each. Collective.
  void gather(const Communicator& ranks);

  /// After gather(), at most `most`.
  [[nodiscard]] const std::vector<Word>& words() const { return words_; }
  [[nodiscard]] const std::vector<double>& scores() const { return scores_; }

 private:
  void prune();

  Index width_;
  Index most_;
  double bar_ = 0;
  std::vector<Word> words_;
  std::vector<double> scores_;
};

}  // namespace sbd
