#pragma once

#include <span>
#include <vector>

#include "models/electronic/integrals/sorted_excitations.h"
#include "sbd/solver/result.h"

namespace sbd {

/// How far the determinants outside a list would lower the energy of one of its states.
struct MissingEnergy {
  double least;
  double likely;
  double most;
};

/// A rough estimate by Epstein-Nesbet perturbation theory, from a systematic sample of parents J and of their children
/// D with |H_DJ| > `least`. Collective, and the same on every rank.
std::vector<MissingEnergy> estimate_missing_energy(const Communicator& ranks, const Integrals& integrals,
                                                   SortedExcitations& excitations, std::span<const State> states,
                                                   double least);

}  // namespace sbd
