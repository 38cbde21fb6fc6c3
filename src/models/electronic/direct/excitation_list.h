// Which strings H connects, and through which orbitals. The direct engine keeps nothing else.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "space/products/links.h"

namespace sbd {

/// A single excitation uses only the first.
using MovedOrbitals = std::array<std::uint8_t, 2>;

/// The string at position `bra` is that at `ket`, with electrons moved from annihilation[k] to creation[k].
struct Excitation {
  int bra;
  int ket;
  MovedOrbitals creation;
  MovedOrbitals annihilation;
};

/// Permutes the entries stably into blocks of `block_size` kets, counted from the lowest ket among them.
///
/// Neighbouring entries then read neighbouring amplitudes. Within a block the bras keep their order, so they write to
/// neighbours too; a full sort by ket would scatter the writes.
std::vector<Excitation> in_ket_blocks(const std::vector<Excitation>& entries, int block_size);

/// An ExcitationList as kernels see it.
struct ExcitationView {
  const int* bra;
  const int* ket;
  const MovedOrbitals* creation;
  const MovedOrbitals* annihilation;
  Index size;
};

/// Excitations on a device, with an array for each field.
class ExcitationList {
 public:
  ExcitationList(Device& device, const std::vector<Excitation>& entries);

  [[nodiscard]] Index size() const { return bra_.size(); }
  [[nodiscard]] ExcitationView view() const {
    return {bra_.data(), ket_.data(), creation_.data(), annihilation_.data(), size()};
  }

 private:
  Buffer<int> bra_;
  Buffer<int> ket_;
  Buffer<MovedOrbitals> creation_;
  Buffer<MovedOrbitals> annihilation_;
};

/// Excitations in ascending order of their bras. Those of the k-th bra that occurs are starts[k] up to starts[k + 1].
struct ExcitationRows {
  ExcitationRows(Device& device, const std::vector<Excitation>& entries);

  [[nodiscard]] Index count() const { return starts.size() - 1; }

  ExcitationList list;
  Buffer<Index> starts;
};

/// The excitations of one spin in one panel: from its source rows for alpha, into its target columns for beta.
///
/// With SBD_REORDER_INDEX_ARRAY, singles and doubles are in blocks of kets. Without it they ascend by bra.
class PanelExcitations {
 public:
  PanelExcitations(Device& device, const LocalPartition& partition, const LinkTable& links, Spin spin, int panel);

  [[nodiscard]] const ExcitationList& singles(int bra_irrep, int ket_irrep) const {
    return singles_[bra_irrep * irreps_ + ket_irrep];
  }

  /// A double excitation leaves the other spin alone, so H has it only within an irrep. Under spin flip,
  /// only for alpha.
  [[nodiscard]] const ExcitationList& doubles(int irrep) const { return doubles_[irrep]; }

  /// The singles once more. Only for alpha.
  [[nodiscard]] const ExcitationRows& rows(int bra_irrep, int ket_irrep) const {
    return rows_[bra_irrep * irreps_ + ket_irrep];
  }

 private:
  int irreps_;
  std::vector<ExcitationList> singles_;
  std::vector<ExcitationList> doubles_;
  std::vector<ExcitationRows> rows_;
};

}  // namespace sbd
