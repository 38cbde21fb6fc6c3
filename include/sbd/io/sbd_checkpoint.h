// The checkpoints of RIKEN SBD's --savename and --loadname. They have SBD's signs; wavefunctions here have PySCF's.
#pragma once

#include <memory>
#include <string>

#include "sbd/basis/wavefunction.h"
#include "sbd/io/file_series.h"
#include "sbd/io/packing.h"
#include "sbd/parallel/grid.h"

namespace sbd::io {

/// The files of the tensor-product program have no extension; those of the general-determinant program end in .bin.
inline FileSeries sbd_checkpoint_files(const std::string& prefix, bool product) {
  return {prefix, product ? "" : ".bin"};
}

/// The number of files that SBD loads on the grid `blocks`. Axes of 0 count as 1.
inline Index sbd_checkpoint_size(Grid blocks, bool product) {
  return Index{std::max(blocks.alpha, 1)} * (product ? std::max(blocks.beta, 1) : 1);
}

/// Collective. Writes those files, whatever the ranks here. If rank 0 fails, every rank throws.
void write_sbd_checkpoint(const std::string& prefix, const std::shared_ptr<const Wavefunction>& state, Grid blocks = {},
                          int bit_length = default_bit_length,
                          const Communicator& communicator = *serial_communicator());

/// Reads every file of a checkpoint of either program, to start a solve in `target`. If both exist, it takes the one
/// with the target's kind of basis. The amplitudes of a product stay in their files. Throws InputError.
std::shared_ptr<const Wavefunction> read_sbd_checkpoint(const std::string& prefix, const Basis& target,
                                                        int bit_length = default_bit_length);

}  // namespace sbd::io
