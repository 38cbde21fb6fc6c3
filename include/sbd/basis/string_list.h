#pragma once

#include <algorithm>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "sbd/core/bits.h"

namespace sbd {

/// Distinct occupation strings of one spin, ascending as integers, all with the same number of electrons.
class StringList {
 public:
  /// `words` holds words_for(orbitals) words per string, lowest word first, in any order and with any duplicates.
  /// Throws InputError for an empty or too long list, mixed electron counts, or an electron beyond `orbitals`.
  StringList(int orbitals, std::vector<Word> words);

  /// Every string of `electrons` in `orbitals`. Throws InputError, before any work, beyond max_complete_strings.
  static StringList all(int orbitals, int electrons);

  [[nodiscard]] int orbitals() const { return orbitals_; }
  [[nodiscard]] int electrons() const { return electrons_; }
  [[nodiscard]] int words_per_string() const { return words_for(orbitals_); }
  [[nodiscard]] Index size() const { return static_cast<Index>(words_.size()) / words_per_string(); }
  [[nodiscard]] std::span<const Word> words() const { return words_; }
  [[nodiscard]] std::span<const Word> operator[](Index i) const {
    return words().subspan(i * words_per_string(), words_per_string());
  }

  /// Position of `string`, by bisection.
  [[nodiscard]] std::optional<Index> find(std::span<const Word> string) const;

  bool operator==(const StringList&) const = default;

 private:
  int orbitals_;
  int electrons_ = 0;
  std::vector<Word> words_;
};

/// Compares strings as integers.
inline bool is_less(std::span<const Word> left, std::span<const Word> right) {
  return std::lexicographical_compare(left.rbegin(), left.rend(), right.rbegin(), right.rend());
}

/// One character per orbital, with orbital 0 on the right.
std::string to_text(std::span<const Word> string, int orbitals);

}  // namespace sbd
