#pragma once

#include <type_traits>

#include "device/sparse.h"
#include "models/electronic/integrals/slater_condon.h"
#include "space/strings/string_axis.h"

namespace sbd {

/// How the Hamiltonian of one spin is kept. With families it is not.
enum class Storage : std::uint8_t { dense, sparse, families };

/// Which strings of `sources` are one or two excitations away from each string of `targets`, as compressed rows with
/// indices relative to the ranges.
struct StringPattern {
  StringPattern() = default;
  StringPattern(Device& device, AxisView axis, Range targets, Range sources, bool with_diagonal = false);

  Buffer<Index> starts;
  Buffer<int> indices;
};

/// A block of the Hamiltonian of one spin over its strings, without the diagonal, straight from the Slater-Condon
/// rules. A product of restricted E_pq would miss the paths through strings that were not selected.
class StringHamiltonian {
 public:
  /// It has no values yet. It holds a copy of them in single precision if `mixed`.
  StringHamiltonian(Device& device, AxisView axis, Range targets, Range sources, Storage storage, bool mixed);

  void fill(Device& device, const SameSpinIntegrals& integrals);

  [[nodiscard]] Storage storage() const { return storage_; }
  [[nodiscard]] Index stored_elements() const { return fp64_.size(); }

  template <class T>
  [[nodiscard]] Matrix<const T> dense() const {
    return {values<T>(), targets_.size(), sources_.size(), sources_.size()};
  }
  template <class T>
  [[nodiscard]] SparseMatrix<T> sparse() const {
    return {pattern_.starts.data(), pattern_.indices.data(), values<T>(), targets_.size(), sources_.size()};
  }

 private:
  template <class T>
  [[nodiscard]] const T* values() const {
    if constexpr (std::is_same_v<T, float>) {
      return single_.data();
    } else {
      return fp64_.data();
    }
  }

  Storage storage_;
  AxisView axis_;
  Range targets_;
  Range sources_;
  StringPattern pattern_;
  Buffer<double> fp64_;
  Buffer<float> single_;
};

}  // namespace sbd
