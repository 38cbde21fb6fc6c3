#pragma once

#include <optional>
#include <span>

#include "models/electronic/integrals/sorted_excitations.h"
#include "sbd/parallel/communicator.h"
#include "sbd/solver/result.h"

namespace sbd {

/// In units of energy.
inline constexpr double usual_cutoff = 1e-4;

/// No smaller element of H can pass the cutoff, as no amplitude exceeds 1 by more than rounding.
inline double least_element(double cutoff) { return 0.999 * cutoff; }

struct ChildRule {
  double cutoff;
  double truncation;
  bool keeps_all;  ///< The determinants that are no parents stay as well.
  Index most_children;
};

/// The parents among the states' determinants, and their most important children. Nothing, if that leaves none.
/// Collective: the ranks share the parents out, and all get the same list.
std::optional<Basis> with_children(std::span<const State> states, const ChildRule& rule, SortedExcitations& excitations,
                                   const Communicator& communicator);

/// The host memory that this takes for each determinant of the states, and for each child that it may keep.
inline Index bytes_per_parent(int orbitals) { return 96 + Index{64} * words_for(orbitals); }
inline Index bytes_per_child(int orbitals) { return 2 * bytes_per_parent(orbitals); }

}  // namespace sbd
