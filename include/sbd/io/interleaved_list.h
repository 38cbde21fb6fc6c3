#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "sbd/basis/basis.h"

namespace sbd::io {

/// Determinants as SBD lists them: with the bits of the two spins interleaved, ascending as integers.
class InterleavedList {
 public:
  /// The determinants at `positions` of `basis`, or all. Collective: rank 0 gets them, and the others none.
  InterleavedList(const Basis& basis, std::optional<std::span<const Index>> positions,
                  const Communicator& communicator = *serial_communicator());

  [[nodiscard]] Index size() const { return std::ssize(order_); }
  [[nodiscard]] std::span<const Word> operator[](Index i) const { return unsorted(order_[i]); }
  [[nodiscard]] std::string text(Index i) const { return to_text((*this)[i], bits_); }

  /// The number of determinant i among those that were taken.
  [[nodiscard]] Index source(Index i) const { return order_[i]; }

 private:
  [[nodiscard]] std::span<const Word> unsorted(Index k) const {
    return std::span(words_).subspan(k * words_for(bits_), words_for(bits_));
  }

  int bits_;
  std::vector<Word> words_;
  std::vector<Index> order_;
};

}  // namespace sbd::io
