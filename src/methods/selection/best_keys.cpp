#include "methods/selection/best_keys.h"

#include <algorithm>
#include <numeric>

#include "sbd/basis/string_list.h"

namespace sbd {

void BestKeys::offer(const Word* key, double score) {
  if (score < bar_ || !(score > 0) || most_ == 0) return;
  words_.insert(words_.end(), key, key + width_);
  scores_.push_back(score);
  if (std::ssize(scores_) / 2 > most_) prune();
}

void BestKeys::prune() {
  if (std::ssize(scores_) <= most_) return;
  const auto key = [&](Index i) { return std::span<const Word>(words_).subspan(i * width_, width_); };
  std::vector<Index> order(scores_.size());
  std::iota(order.begin(), order.end(), 0);
  std::nth_element(order.begin(), order.begin() + most_ - 1, order.end(), [&](Index i, Index j) {
    return scores_[i] == scores_[j] ? is_less(key(i), key(j)) : scores_[i] > scores_[j];
  });
  BestKeys best(static_cast<int>(width_), most_);
  for (const Index i : std::span(order).first(most_)) best.offer(key(i).data(), scores_[i]);
  best.bar_ = scores_[order[most_ - 1]];
  *this = std::move(best);
}

void BestKeys::gather(const Communicator& ranks) {
  ranks.run_together([&] { prune(); });
  if (ranks.size() == 1) return;
  BestKeys all(static_cast<int>(width_), most_);
  for (int rank = 0; rank < ranks.size(); ++rank) {
    std::vector<Word> words = rank == ranks.rank() ? std::move(words_) : std::vector<Word>();
    std::vector<double> scores = rank == ranks.rank() ? std::move(scores_) : std::vector<double>();
    ranks.broadcast_resized(words, rank);
    ranks.broadcast_resized(scores, rank);
    ranks.run_together([&] {
      for (Index k = 0; k < std::ssize(scores); ++k) all.offer(&words[k * width_], scores[k]);
      all.prune();
    });
  }
  *this = std::move(all);
}

}  // namespace sbd
