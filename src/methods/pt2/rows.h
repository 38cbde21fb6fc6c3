// The rows of a block of determinants outside a product: strings of one spin that are not in its list.
#pragma once

#include "methods/pt2/reach.h"
#include "solver/workplace.h"
#include "space/strings/string_numbers.h"

namespace sbd {

struct OutsideRow {
  double energy;  ///< Among its own electrons.
  Index first_coupling;
  int couplings;
  int target;  ///< Its number in the Reach, or -1 for a double excitation.
};

/// Rows of one irrep, as kernels see them. A coupling is an element of the Hamiltonian of their spin alone.
struct RowsView {
  Index count;
  const OutsideRow* rows;
  StringTable strings;
  const int* coupled_sources;  ///< Numbered within that irrep.
  const double* couplings;
  const Index* arrival_starts;
  const Arrival* arrivals;
};

struct Rows {
  RowsView view{};
  Buffer<OutsideRow> rows;
  Buffer<Word> strings;
  Buffer<int> coupled_sources;
  Buffer<double> couplings;
};

/// Makes the rows of one spin on a device. No method communicates.
class RowMaker {
 public:
  /// The arguments must outlive it.
  RowMaker(const Workplace& place, const PointGroup& group, const Reach& reach, Spin spin);

  /// The single excitations of an irrep, in the order of the Reach, without couplings.
  [[nodiscard]] Rows singles(int irrep) const;

  /// Those and the double excitations, as far as they fall into `range`, with couplings.
  [[nodiscard]] Rows singles_and_doubles(int irrep, HashRange range) const;

  /// At least the couplings of all these rows, and the memory that making them takes.
  [[nodiscard]] double couplings(int irrep) const { return couplings_[irrep]; }
  [[nodiscard]] double bytes(int irrep) const;

 private:
  [[nodiscard]] double most_rows(int irrep) const;
  [[nodiscard]] RowsView view_of(const Rows& rows, const Word* strings) const;
  template <class Action>
  void for_each_coupling(int irrep, HashRange range, Action action) const;

  const Workplace& place_;
  const Reach& reach_;
  const SameSpinIntegrals& integrals_;
  Buffer<Word> list_;
  Buffer<int> members_;
  Buffer<Word> targets_;
  Buffer<Index> arrival_starts_;
  Buffer<Arrival> arrivals_;
  Buffer<std::uint8_t> orbital_irreps_;
  StringNumbers numbers_;  // Of the targets.
  std::vector<double> couplings_;
};

}  // namespace sbd
