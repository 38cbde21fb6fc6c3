#pragma once

#include <memory>
#include <vector>

#include "fastsbd/settings.h"

namespace sbd::program {

/// Collective. The start vectors that the user chose for a solve in `basis`, if any.
std::vector<std::shared_ptr<const Wavefunction>> start_states(const Settings& settings, const Basis& basis,
                                                              const Communicator& communicator);

}  // namespace sbd::program
