#pragma once

#include <memory>
#include <span>
#include <vector>

#include "sbd/basis/basis.h"

namespace sbd {

/// Amplitudes over a basis, read in slabs, so that they can stay on a GPU, in a file, or spread over ranks.
class Wavefunction {
 public:
  explicit Wavefunction(Basis basis) : basis_(std::move(basis)) {}
  virtual ~Wavefunction() = default;

  [[nodiscard]] const Basis& basis() const { return basis_; }

  /// Overwrites `amplitudes` with those of the determinants from `first` on, in the order of the basis.
  /// For a state that several ranks solved, all of them call this together, and all get the same numbers.
  virtual void read(Index first, std::span<double> amplitudes) const = 0;

  /// All amplitudes. For a product basis, they are an alpha by beta matrix with the beta index fastest.
  [[nodiscard]] std::vector<double> read_all() const;

  static constexpr Index slab_size = Index{1} << 21;

  /// Calls visit(first, amplitudes) for consecutive slabs of at most that size.
  template <class Visitor>
  void for_each_slab(Visitor&& visit) const {
    std::vector<double> slab;
    for (Index first = 0; first < basis_.size(); first += slab_size) {
      slab.resize(std::min(slab_size, basis_.size() - first));
      read(first, slab);
      visit(first, std::span<const double>(slab));
    }
  }

 private:
  Basis basis_;
};

/// A wavefunction in host memory. Throws InputError unless there is one finite amplitude per determinant.
std::shared_ptr<const Wavefunction> make_wavefunction(Basis basis, std::vector<double> amplitudes);

}  // namespace sbd
