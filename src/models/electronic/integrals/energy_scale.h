// The size of a Hamiltonian's elements, so that no decision depends on the unit of its integrals.
#pragma once

#include "sbd/chemistry/integrals.h"

namespace sbd {

/// What stands for one hartree in the solver's constants. It is exactly 1 for chemistry in hartree, and otherwise the
/// strength of a typical orbital's couplings.
double energy_unit(const Integrals& integrals);

/// The tolerance that a solve keeps. Where the unit is below 1, tolerances from the default up shrink with it, so that
/// they mean what they do in hartree. The result is never above `tolerance`.
double scaled_tolerance(double tolerance, double unit, double usual = 1e-6);

/// A generous estimate of the distance between the lowest and the highest energy of so many electrons.
double spectral_width(const Integrals& integrals, int electrons);

}  // namespace sbd
