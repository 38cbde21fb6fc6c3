#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <vector>

#include "models/electronic/integrals/slater_condon.h"

namespace sbd {

/// The strings of a determinant, indexed by Spin.
using StringPair = std::array<StringView, 2>;

/// Lists the excitations of a determinant that have large elements of H, without looking at most of the others.
///
/// The size of a double excitation's element depends on its four orbitals alone, so for each pair of orbitals that is
/// vacated, the pairs that may be filled are sorted by it. A single excitation's element is computed only if a bound on
/// it is large enough.
class SortedExcitations {
 public:
  /// Gets the alpha words and then the beta words of an excited determinant D, and |H_DJ c_J|.
  using Visitor = std::function<void(const Word*, double)>;

  /// Leaves out the doubles with elements of at most `least`. The integrals must outlive this.
  SortedExcitations(const Integrals& integrals, double least);

  /// Makes the bounds hold for determinants with the electrons of this one, unless they do. They are tightest near it.
  void refer_to(const StringPair& reference);

  /// The memory that it takes, or would take.
  [[nodiscard]] static Index bytes(const Integrals& integrals, double least);

  /// Visits every single and double excitation D of the determinant J with |H_DJ| magnitude > cutoff.
  void for_each(const StringPair& parent, double magnitude, double cutoff, const Visitor& visit) const;

 private:
  struct Filling {
    double size;
    std::uint8_t p;
    std::uint8_t r;
  };
  using Fillings = std::vector<std::vector<Filling>>;  // By q * orbitals + s.

  /// Each electron that is not where the reference has it changes the element by at most `per_move`.
  struct SingleBound {
    double at_reference = 0;
    double per_move = 0;
  };

  template <class Visit>
  static void for_each_filling(const Integrals& integrals, SpinPair spins, int vacated, double least, Visit visit);
  [[nodiscard]] static Fillings sort_doubles(const Integrals& integrals, SpinPair spins, double least);
  [[nodiscard]] SingleBound bound_single(Spin spin, int p, int q, const StringPair& reference) const;

  IntegralsView integrals_;
  int orbitals_;
  bool restricted_;
  double rounding_;
  std::array<std::vector<Word>, 2> reference_;
  std::array<int, 2> electrons_{-1, -1};
  std::array<Fillings, 3> doubles_;                  // By SpinPair; restricted beta pairs use the alpha ones.
  std::array<std::vector<SingleBound>, 2> singles_;  // By Spin, then q * orbitals + p.
};

}  // namespace sbd
