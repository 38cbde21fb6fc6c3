// The file of SBD's --dump_matrix_form_wf.
#pragma once

#include <filesystem>
#include <memory>

#include "sbd/basis/wavefunction.h"
#include "sbd/parallel/communicator.h"

namespace sbd::io {

/// Collective. Writes all amplitudes in the order of the basis, with SBD's signs. A name that ends in .bin gets raw
/// doubles; any other gets lines of `amplitude # alpha index: alpha string beta index: beta string`.
void write_matrix_dump(const std::filesystem::path& path, const std::shared_ptr<const Wavefunction>& state,
                       const Communicator& communicator = *serial_communicator());

}  // namespace sbd::io
