// The files of rotated orbitals.
#pragma once

#include <filesystem>

#include "sbd/io/electrons.h"
#include "sbd/methods/orbitals.h"

namespace sbd::io {

/// With all digits. Unrestricted integrals go in Molpro's blocks.
void write_fcidump(const std::filesystem::path& path, const Integrals& integrals, Electrons electrons);

/// A line per old orbital, and a column per new one. For unrestricted orbitals, the lines of beta follow those of
/// alpha.
void write_rotation(const std::filesystem::path& path, const RotatedOrbitals& orbitals);

}  // namespace sbd::io
