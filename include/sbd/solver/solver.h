#pragma once

#include <memory>
#include <span>
#include <vector>

#include "sbd/chemistry/integrals.h"
#include "sbd/parallel/communicator.h"
#include "sbd/solver/options.h"
#include "sbd/solver/result.h"

namespace sbd {

/// Solves one problem after another. It keeps its device, its connections to the other ranks, the integrals with their
/// symmetry, the tables of the last basis, and the last states, all where they are used.
///
/// Every rank of the communicator makes the same calls. One thread at a time uses a Solver, and each call leaves that
/// thread's CUDA device and context as it found them. Results may outlive it.
class Solver {
 public:
  explicit Solver(std::shared_ptr<const Integrals> integrals,
                  std::shared_ptr<const Communicator> communicator = serial_communicator());
  explicit Solver(Integrals integrals, std::shared_ptr<const Communicator> communicator = serial_communicator())
      : Solver(std::make_shared<const Integrals>(std::move(integrals)), std::move(communicator)) {}
  Solver(Solver&& other) noexcept;
  Solver& operator=(Solver&& other) noexcept;
  ~Solver();

  [[nodiscard]] const Integrals& integrals() const;

  /// The tables of the last basis stay if the new integrals have the same symmetry, and the last states in any case.
  void set_integrals(std::shared_ptr<const Integrals> integrals);
  void set_integrals(Integrals integrals) { set_integrals(std::make_shared<const Integrals>(std::move(integrals))); }

  /// Finds the lowest states of H in `basis`. Unless the options give a start, it starts from the last states, if those
  /// have the same orbitals and electrons. The tables stay for as long as the basis and the method do.
  Result solve(const Basis& basis, const Options& options = {});

  /// Solves in several bases, each without the last states, which it leaves as they are. On one rank, small ones run
  /// concurrently, so callbacks may come from several threads at once.
  std::vector<Result> solve_batch(std::span<const Basis> bases, const Options& options = {});

  /// The energies, residuals, observables and PT2 of given states of one basis, such as saved ones, by one product
  /// each. It normalizes them. If a residual is above the tolerance, the result's Stop is `product_limit`.
  Result evaluate(std::span<const std::shared_ptr<const Wavefunction>> states, const Options& options = {});

  /// H x within the basis of x, with the constant term, in FP64. The result stays on the device until it is read.
  std::shared_ptr<const Wavefunction> apply(const std::shared_ptr<const Wavefunction>& x, const Options& options = {});

  /// Lets go of the last states and of the last basis's tables.
  void forget();

 private:
  struct Kept;
  std::unique_ptr<Kept> kept_;
};

}  // namespace sbd
