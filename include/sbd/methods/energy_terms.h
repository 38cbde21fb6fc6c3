#pragma once

#include "sbd/chemistry/integrals.h"
#include "sbd/solver/result.h"

namespace sbd {

/// With the constant of the integrals, these add up to a state's energy.
struct EnergyTerms {
  double one_body = 0;  ///< sum h_pq <p+ q>
  double two_body = 0;  ///< 1/2 sum (pq|rs) <p+ r+ s q>
};

EnergyTerms energy_terms(const Integrals& integrals, const DensityMatrices& matrices);

}  // namespace sbd
