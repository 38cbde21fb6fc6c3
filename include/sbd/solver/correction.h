// The kernels of a Davidson step. All pointers are to the device's memory.
#pragma once

#include "sbd/linalg/device.h"

namespace sbd {

/// With ritz = (y, theta) and r = images y - theta basis y, writes the correction t = r / max(|diagonal - theta|,
/// floor), and adds r.r and r.t to `sums`.
///
/// The preconditioner is positive definite. So t always has a part outside the basis, since r.t > 0 and r is orthogonal
/// to it; and unlike an inverse iteration, it cannot favour the nearest state over the lowest.
void precondition_residual(Device& device, const Vectors& basis, const double* images, const double* diagonal,
                           const double* ritz, double* correction, double* sums);

/// Multiplies a vector by `factor`, and by less where the diagonal is over a Hartree above `energy`.
void damp(Device& device, Index length, const double* diagonal, double energy, double factor, double* vector);

/// Given sums = (two sums of a residual, V^T t, t.t) / copy_weight, writes the weights of V and t that make
/// t - V V^T t a unit vector. It passes `sums` on to `pinned_sums`, in pinned memory.
void gram_schmidt_weights(Device& device, int count, double copy_weight, const double* sums, double* weights,
                          double* pinned_sums);

/// Copies a few numbers to or from pinned memory. A kernel does that with less delay than a copy engine.
void pass_on(Device& device, const double* from, int count, double* to);

}  // namespace sbd
