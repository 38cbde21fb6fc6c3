// The integrals of an FCIDUMP, each once, after a check that they have the 8-fold symmetry of real orbitals.
#pragma once

#include <span>
#include <vector>

#include "io/fcidump/index_scheme.h"
#include "sbd/chemistry/integrals.h"

namespace sbd::io::fcidump {

class IntegralTable {
 public:
  /// Throws InputError if the listing shows less than 8-fold symmetry. `symlz` is that key of the header.
  IntegralTable(FilePlace file, Listing listing, const IndexScheme& scheme, std::span<const int> symlz,
                Remarks& remarks);

  [[nodiscard]] Integrals integrals() const;
  [[nodiscard]] Index peak_bytes() const;

 private:
  /// One line of the file. Its row and column are the orbital pairs of its integral.
  struct Cell {
    double value;
    std::uint64_t column : 16;
    std::uint64_t image : 3;  ///< Bit 0: the column's pair is listed ascending; 1: the row's; 2: the column's is first.
    std::uint64_t line : 45;
  };
  using Row = std::vector<Cell>;
  struct Evidence;

  void add(const Entry& entry, int block);
  void merge_repeats(FilePlace file, Row& row, bool off_diagonal, Evidence& evidence) const;
  [[nodiscard]] bool is_off_diagonal(std::size_t pair) const { return pairs_[pair][0] != pairs_[pair][1]; }

  [[nodiscard]] Orbitals kind() const;
  [[nodiscard]] bool differ(double left, double right) const;

  IndexScheme scheme_;
  double largest_ = 0;                     ///< In size, among the integrals.
  std::vector<std::array<int, 2>> pairs_;  ///< The inverse of pair_index().
  std::array<Row, 2> one_electron_;
  std::array<std::vector<Row>, 3> two_electron_;
};

}  // namespace sbd::io::fcidump
