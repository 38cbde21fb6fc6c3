// What the solver's tests share: the ranks, the ways to run a solve, and the checks against the reference.
#pragma once

#include <gtest/gtest.h>

#include <memory>
#include <ostream>
#include <span>
#include <string>
#include <vector>

#include "sbd/sbd.h"
#include "support/problems.h"
#include "support/reference.h"

namespace sbd::test {

/// All ranks under mpirun, else this process alone. main() sets it.
std::shared_ptr<const Communicator>& world();

/// One way through the solver. Without the dense shortcut, small problems take the path of large ones, with
/// messages between the ranks.
struct Path {
  std::string name;
  Backend backend;
  Engine engine;
  bool dense_shortcut;
};
std::ostream& operator<<(std::ostream& stream, const Path& path);

class Harness : public testing::TestWithParam<Path> {
 protected:
  void SetUp() override;

  [[nodiscard]] Result solve(const Integrals& integrals, const Basis& basis) const {
    return sbd::solve(integrals, basis, options, world());
  }

  /// Solves, and expects the `options.roots` lowest eigenpairs of the reference to within the tolerance.
  Result expect_lowest(const Integrals& integrals, const Basis& basis) const;  // NOLINT(modernize-use-nodiscard)

  Options options;
};

/// Runs a test on each back end: with each engine and no dense shortcut, and with the defaults.
class EveryPath : public Harness {};

/// Runs a test on each back end, with no dense shortcut.
class EveryBackend : public Harness {};

/// Expects orthonormal amplitudes that have the reported energies and residuals, converged or not.
void expect_honest(const Matrix& hamiltonian, const Result& result);

/// Expects honest, converged states that have these energies.
void expect_solved(const Matrix& hamiltonian, const Result& result, std::span<const double> energies, double tolerance);

/// Expects a state's occupations, string weights, S^2 and density matrices to be those of its amplitudes.
void expect_observables(const Integrals& integrals, const Basis& basis, const State& state);

/// A problem with what the reference says of it, for tests that solve it several times.
struct KnownProblem {
  KnownProblem(Integrals integrals, Basis basis);

  /// Expects `result` to be the converged lowest state.
  void expect_solved_by(const Result& result, double tolerance) const;

  Integrals integrals;
  Basis basis;
  Matrix matrix;
  double energy;
};

/// 3,000 strongly correlated determinants without symmetry, which take dozens of products. Built once.
const KnownProblem& hard_problem();

}  // namespace sbd::test
