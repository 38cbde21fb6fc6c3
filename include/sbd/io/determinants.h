// RIKEN SBD's lists of determinants.
#pragma once

#include <filesystem>
#include <span>

#include "sbd/basis/basis.h"
#include "sbd/io/remarks.h"

namespace sbd::io {

/// The union of the files. A text line is interleaved: from the right, alpha 0, beta 0, alpha 1 and so on. If the
/// extension is .bin, the file holds the same bits in words of `bit_length` (see packing.h). Some files may be empty.
/// Throws InputError with the file, line and cause.
Basis read_determinants(std::span<const std::filesystem::path> paths, int orbitals, int bit_length, Remarks& remarks);

}  // namespace sbd::io
