// The files that Prefect workflows read after a run of SBD.
#pragma once

#include <array>
#include <filesystem>
#include <span>

#include "sbd/solver/result.h"

namespace sbd::io {

inline constexpr std::array prefect_file_names = {"davidson_energy.txt", "occ_a.txt", "occ_b.txt", "carryover.bin"};

/// Writes them into `folder`. `alpha_carryover` has words_for(orbitals) words per string. In its file, a string takes
/// whole bytes, with the highest orbital in the top bit of the first.
void write_prefect_files(const std::filesystem::path& folder, const State& state,
                         std::span<const Word> alpha_carryover);

}  // namespace sbd::io
