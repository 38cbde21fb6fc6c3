// FastSBD: the lowest eigenstates of an electronic Hamiltonian within selected determinants.
//
//   const sbd::Result result = sbd::solve(integrals, sbd::Basis(alpha_strings, beta_strings));
//
// The library never prints or exits. It throws sbd::Error, and returns convergence as a status.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "sbd/basis/basis.h"
#include "sbd/basis/wavefunction.h"
#include "sbd/chemistry/integral_arrays.h"
#include "sbd/chemistry/integrals.h"
#include "sbd/core/build_flags.h"
#include "sbd/core/error.h"
#include "sbd/parallel/communicator.h"
#include "sbd/solver/options.h"
#include "sbd/solver/result.h"
#include "sbd/solver/solver.h"

namespace sbd {

/// Solver::solve(), for a Solver that is used once. Every rank of the communicator calls it with the same arguments.
Result solve(const Integrals& integrals, const Basis& basis, const Options& options = {},
             const std::shared_ptr<const Communicator>& communicator = serial_communicator());

/// Likewise Solver::solve_batch(), on one rank.
std::vector<Result> solve_batch(const Integrals& integrals, std::span<const Basis> bases, const Options& options = {});

/// Likewise Solver::evaluate().
Result evaluate(const Integrals& integrals, std::span<const std::shared_ptr<const Wavefunction>> states,
                const Options& options = {},
                const std::shared_ptr<const Communicator>& communicator = serial_communicator());

/// The plan that solve() would follow on `ranks` ranks like this one, without solving. Throws MemoryError like solve().
/// A list must be whole.
Plan plan(const Integrals& integrals, const Basis& basis, const Options& options, int ranks);

/// The median wall time of one FP64 product with H in the sector of the lowest determinant, for benchmarks.
double seconds_per_product(const Integrals& integrals, const Basis& basis, const Options& options = {},
                           const std::shared_ptr<const Communicator>& communicator = serial_communicator());

/// Whether the library was built with CUDA and finds a GPU.
bool gpu_available();

/// Returns to the system the memory that finished solves keep for the next one.
void release_cached_memory();

}  // namespace sbd
