// Available when the library was built with MPI, which defines SBD_HAVE_MPI in <sbd/core/build_flags.h>.
#pragma once

#include <mpi.h>

#include <memory>

#include "sbd/parallel/communicator.h"

namespace sbd {

/// A private duplicate of the caller's communicator. The caller initializes MPI, with MPI_THREAD_FUNNELED or more.
std::shared_ptr<const Communicator> mpi_communicator(MPI_Comm communicator);

}  // namespace sbd
