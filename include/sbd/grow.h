// Selected CI: a list of determinants that grows by heat-bath expansion, or a product that grows by PT2.
//
//   const sbd::Grown result = sbd::grow(integrals, first_determinant, {.rule = {.cutoff = 1e-5}}, {.pt2 = true});
#pragma once

#include <functional>
#include <limits>

#include "sbd/methods/heat_bath.h"
#include "sbd/methods/orbitals.h"
#include "sbd/sbd.h"

namespace sbd {

struct Growth {
  HeatBathRule rule{};
  Index max_determinants = std::numeric_limits<Index>::max();  ///< Of a list.

  /// Gets the number, from 0, and the result of each round that improves the basis, on every rank.
  std::function<void(int, const Result&)> on_round{};

  /// Grows the strings of a product instead of a list. A string joins if its part of PT2 is above cutoff^2 / unit.
  bool product = false;
  Index max_strings = sbd::max_strings;  ///< Per spin, of a product.

  bool spin_complete = false;  ///< Keeps a list closed under spin.

  /// Grows at looser cutoffs first, and goes on in the natural orbitals of those states.
  bool natural_orbitals = false;

  /// Gets the orbitals of all later rounds and checkpoints, on every rank.
  std::function<void(const RotatedOrbitals&)> on_rotation{};

  /// Several ranks grow a list sharded. This leaves it so in the results and callbacks too, where otherwise each rank
  /// gets it whole.
  bool stays_sharded = false;
};

/// Its arrays have an element per state. With Options::pt2, corrections have errors of about 1% or Options::pt2_error.
struct Round {
  Index determinants;
  std::vector<double> energies;
  std::vector<Pt2> pt2;
  double seconds;       ///< Since the round before.
  Counters counters{};  ///< Of its solve, on this rank.
};

/// The energy at which PT2 would vanish, which estimates that of the full CI.
struct Extrapolation {
  double energy;
  double uncertainty;
};

/// The result of the best basis, `states[0].amplitudes->basis()`. Its products, counted work and seconds are those of
/// the whole job, with the selection as set-up.
struct Grown : Result {
  std::vector<Round> rounds{};
  std::vector<Extrapolation> extrapolations{};  ///< Per state, with Options::pt2.
  std::optional<RotatedOrbitals> orbitals{};    ///< With Growth::natural_orbitals: those of the states.
};

/// Selects a basis for the lowest states, of any irrep and spin, with the electrons of `basis`. It solves in `basis`,
/// adds the lists that a search of all irreps and spins has begun, and then adds the children of all roots under a
/// falling cutoff, until the basis settles. At its largest size it trades determinants or strings until the energy
/// settles. Every rank calls it with the same arguments.
///
/// Options::max_seconds limits the whole, and Options::max_products each round. A basis that outgrows the memory ends
/// as Stop::memory_limit.
Grown grow(const Integrals& integrals, const Basis& basis, const Growth& growth, const Options& options = {},
           const std::shared_ptr<const Communicator>& communicator = serial_communicator());

}  // namespace sbd
