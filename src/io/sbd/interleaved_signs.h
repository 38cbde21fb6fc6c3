#pragma once

#include <memory>

#include "sbd/basis/wavefunction.h"

namespace sbd::io {

/// Converts between PySCF's signs and those of RIKEN SBD, whose creation operators alternate between the spins:
/// alpha 0, beta 0, alpha 1 and so on. The conversion is its own inverse, and is done as slabs are read.
std::shared_ptr<const Wavefunction> flip_interleaved_signs(std::shared_ptr<const Wavefunction> state);

}  // namespace sbd::io
