#pragma once

#include <Eigen/Core>
#include <memory>
#include <optional>

#include "davidson/vector_store.h"
#include "device/device.h"

namespace sbd {

/// Lets a GPU expand the search space for one root on its own, as one CUDA Graph per iteration, until the space is
/// full. The host follows behind: it reads each step's numbers instead of waiting for them to be computed, and still
/// takes every decision. Steps write only beyond the vectors that the host knows, so it may drop a run at any time.
class RunAhead {
 public:
  virtual ~RunAhead() = default;

  /// Drops the run, for a new operator.
  virtual void reset(Operator& hamiltonian) = 0;

  /// The residual of the Ritz pair (theta, y), whose correction has been appended. It begins a new run unless
  /// the device has found that same pair. Nothing, and no run, if the correction depends on the basis.
  virtual std::optional<Residual> correct(const Eigen::MatrixXd& projection, const Eigen::VectorXd& y, double theta,
                                          const StepForecast& forecast) = 0;

  /// The next column of the projection, once the last correction has its image. Null if there is no run, or it
  /// has gone on in another accuracy.
  virtual const double* multiply(Accuracy accuracy) = 0;

  [[nodiscard]] virtual bool running() const = 0;
  virtual void drop() = 0;
};

/// For a GPU, in a build with CUDA. The buffers hold `capacity` vectors each. Null if those are too many.
std::unique_ptr<RunAhead> make_run_ahead(Device& device, double* basis, double* images, int capacity,
                                         double energy_unit);

}  // namespace sbd
