// The files that Prefect workflows read after a run of SBD.
#pragma once

#include <array>
#include <filesystem>
#include <span>

#include "sbd/core/bits.h"

namespace sbd::io {

inline constexpr const char* prefect_energy_name = "davidson_energy.txt";
inline constexpr std::array prefect_occupancy_names = {"occ_a.txt", "occ_b.txt"};
inline constexpr const char* prefect_carryover_name = "carryover.bin";

/// One number per line: the energy, or the occupancies of one spin.
void write_prefect_numbers(const std::filesystem::path& path, std::span<const double> numbers);

/// `words` has words_for(orbitals) per alpha string. In the file, a string takes whole bytes, with the highest orbital
/// in the top bit of the first.
void write_prefect_carryover(const std::filesystem::path& path, std::span<const Word> words, int orbitals);

}  // namespace sbd::io
