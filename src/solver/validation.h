#pragma once

#include "sbd/chemistry/integrals.h"
#include "sbd/solver/options.h"

namespace sbd {

/// Throw InputError for arguments that no solve could use.
void validate(const Integrals& integrals, const Options& options);
void validate(const Integrals& integrals, const Basis& basis, const Options& options);

}  // namespace sbd
