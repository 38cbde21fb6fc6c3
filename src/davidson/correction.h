// The kernels of a Davidson step. All pointers are to the device's memory.
#pragma once

#include <cmath>

#include "device/device.h"

namespace sbd {

/// An element of the correction t, from that of the residual r.
///
/// The preconditioner is positive definite. So t always has a part outside the basis, since r.t > 0 and r is orthogonal
/// to it; and unlike an inverse iteration, it cannot favour the nearest state over the lowest.
SBD_HOST_DEVICE inline double preconditioned(double residual, double diagonal, double theta, double energy_unit) {
  const double floor = 0.02 * energy_unit;
  const double gap = std::abs(diagonal - theta);
  return residual / (gap > floor ? gap : floor);
}

/// One pass of t <- t - V V^T t.
struct GramSchmidt {
  double square;   ///< t.t before it.
  double overlap;  ///< The squared norm of V^T t.

  /// A pass that keeps half of the squared norm leaves t orthogonal to rounding. Two that do not show dependence.
  [[nodiscard]] SBD_HOST_DEVICE bool loses_little() const { return overlap < square / 2; }

  /// What makes a unit vector of the rest. If that is lost to rounding, a second pass will follow.
  [[nodiscard]] SBD_HOST_DEVICE double scale() const {
    const double rest = std::fmax(square - overlap, 1e-16 * square);
    return rest > 0 ? 1 / std::sqrt(rest) : 0;
  }
};

/// With ritz = (y, theta) and r = images y - theta basis y, writes the correction t, and adds r.r and r.t to `sums`.
void precondition_residual(Device& device, const Vectors& basis, const double* images, const double* diagonal,
                           double energy_unit, const double* ritz, double* correction, double* sums);

/// Turns a residual r into its correction t, and adds r.r and r.t to `sums`.
void precondition(Device& device, Index length, const double* diagonal, double theta, double energy_unit,
                  double* vector, double* sums);

/// Multiplies a vector by `factor`, and by less where the diagonal is over a unit above `energy`.
void damp(Device& device, Index length, const double* diagonal, double energy, double energy_unit, double factor,
          double* vector);

/// Given sums = (two sums of a residual, V^T t, t.t) / copy_weight, writes the weights of V and t that make
/// t - V V^T t a unit vector. It passes `sums` on to `pinned_sums`, in pinned memory.
void gram_schmidt_weights(Device& device, int count, double copy_weight, const double* sums, double* weights,
                          double* pinned_sums);

/// Copies a few numbers to or from pinned memory. A kernel does that with less delay than a copy engine.
void pass_on(Device& device, const double* from, int count, double* to);

}  // namespace sbd
