// FastSBD's own file of solved states, in HDF5. docs/saved-states.md gives the layout.
#pragma once

#include <filesystem>
#include <span>
#include <vector>

#include "sbd/parallel/communicator.h"
#include "sbd/solver/result.h"

namespace sbd::io {

inline constexpr int state_file_version = 1;

/// Collective. Writes states of one basis atomically, with whichever observables they have. Rank 0 writes, and holds
/// one slab of amplitudes at a time. If it fails, every rank throws.
void write_state_file(const std::filesystem::path& path, std::span<const State> states,
                      const Communicator& communicator = *serial_communicator());

/// Collective. Returns states that have energies, residuals and amplitudes. The amplitudes stay in the file, and each
/// rank can read them alone. All checksums are verified first: a damaged file throws InputError on every rank.
/// To get a list sharded, give the same ranks as `holders`.
std::vector<State> read_state_file(const std::filesystem::path& path,
                                   const Communicator& communicator = *serial_communicator(),
                                   const std::shared_ptr<const Communicator>& holders = serial_communicator());

}  // namespace sbd::io
