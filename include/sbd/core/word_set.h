#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "sbd/core/bits.h"

namespace sbd {

/// A hash set of keys that all have the same number of words. They are numbered in order of arrival.
class WordSet {
 public:
  explicit WordSet(int width) : width_(width), slots_(64) {}

  [[nodiscard]] Index size() const { return size_; }
  [[nodiscard]] const std::vector<Word>& words() const { return words_; }
  [[nodiscard]] std::span<const Word> operator[](Index i) const {
    return {&words_[i * width_], &words_[i * width_] + width_};
  }
  [[nodiscard]] bool contains(const Word* key) const { return slots_[probe(key, hash(key))] != 0; }

  /// The number of the key, new or not.
  Index insert(const Word* key) {
    const Word code = hash(key);
    Word& slot = slots_[probe(key, code)];
    if (slot != 0) return number_in(slot);
    slot = entry(code, size_);
    words_.insert(words_.end(), key, key + width_);
    if (2 * ++size_ > std::ssize(slots_)) double_slots();
    return size_ - 1;
  }

 private:
  // A slot has the high bits of the key's hash above its number plus one, or else 0.
  static constexpr Word number_mask = (Word{1} << 40) - 1;
  static Word entry(Word code, Index number) { return (code & ~number_mask) | (number + 1); }
  static Index number_in(Word slot) { return static_cast<Index>(slot & number_mask) - 1; }

  [[nodiscard]] Word hash(const Word* key) const {
    constexpr Word golden_ratio = 0x9E3779B97F4A7C15;
    Word code = 0;
    for (int i = 0; i < width_; ++i) {
      code ^= key[i];
      for (int round = 0; round < 2; ++round) code = (code ^ code >> 32) * golden_ratio;
    }
    return code ^ code >> 32;
  }

  /// The slot of the key, or the free one where it belongs.
  [[nodiscard]] std::size_t probe(const Word* key, Word code) const {
    for (std::size_t next = code;; ++next) {
      const std::size_t place = next & (slots_.size() - 1);
      const Word slot = slots_[place];
      if (slot == 0) return place;
      if ((slot ^ code) <= number_mask && std::equal(key, key + width_, &words_[number_in(slot) * width_]))
        return place;
    }
  }

  void double_slots() {
    slots_.assign(2 * slots_.size(), 0);
    for (Index i = 0; i < size_; ++i) {
      const Word code = hash(&words_[i * width_]);
      slots_[probe(&words_[i * width_], code)] = entry(code, i);
    }
  }

  int width_;
  Index size_ = 0;
  std::vector<Word> words_;
  std::vector<Word> slots_;
};

}  // namespace sbd
