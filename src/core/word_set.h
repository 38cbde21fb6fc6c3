#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "core/hash_index.h"
#include "sbd/core/bits.h"

namespace sbd {

/// A hash set of keys that all have the same number of words. They are numbered in order of arrival.
class WordSet {
 public:
  explicit WordSet(int width) : width_(width), index_(64) {}

  [[nodiscard]] Index size() const { return size_; }
  [[nodiscard]] const std::vector<Word>& words() const { return words_; }
  [[nodiscard]] std::span<const Word> operator[](Index i) const {
    return {&words_[i * width_], &words_[i * width_] + width_};
  }
  [[nodiscard]] bool contains(const Word* key) const { return find(key, hash(key)) >= 0; }

  /// The number of the key, new or not.
  Index insert(const Word* key) {
    const Word code = hash(key);
    if (const Index number = find(key, code); number >= 0) return number;
    words_.insert(words_.end(), key, key + width_);
    index_.add(code, size_);
    if (2 * ++size_ > index_.slots()) double_slots();
    return size_ - 1;
  }

 private:
  [[nodiscard]] Word hash(const Word* key) const {
    constexpr Word golden_ratio = 0x9E3779B97F4A7C15;
    Word code = 0;
    for (int i = 0; i < width_; ++i) {
      code ^= key[i];
      for (int round = 0; round < 2; ++round) code = (code ^ code >> 32) * golden_ratio;
    }
    return code ^ code >> 32;
  }

  [[nodiscard]] Index find(const Word* key, Word code) const {
    return index_.find(code, [&](Index number) { return std::equal(key, key + width_, &words_[number * width_]); });
  }

  void double_slots() {
    index_ = HashIndex(2 * index_.slots());
    for (Index i = 0; i < size_; ++i) index_.add(hash(&words_[i * width_]), i);
  }

  int width_;
  Index size_ = 0;
  std::vector<Word> words_;
  HashIndex index_;
};

}  // namespace sbd
