// SBD's text files of spin-summed density matrices: dense, with indices from 0 and the last index fastest.
#pragma once

#include <filesystem>

#include "sbd/solver/result.h"

namespace sbd::io {

inline constexpr const char* one_particle_rdm_name = "1pRDM.txt";
inline constexpr const char* two_particle_rdm_name = "2pRDM.txt";

/// Lines of `p q value`, with value = sum over spins of <p+ q>.
void write_one_particle_rdm(const std::filesystem::path& path, const DensityMatrices& matrices, int orbitals);

/// Lines of `p q r s value` in physicists' order: value = sum over spins of <p+ q+ s r>.
void write_two_particle_rdm(const std::filesystem::path& path, const DensityMatrices& matrices, int orbitals);

}  // namespace sbd::io
