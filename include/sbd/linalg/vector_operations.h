// Element-wise operations on vectors in a device's memory.
#pragma once

#include "sbd/linalg/device.h"

namespace sbd {

/// y = a x + b y.
void scale_and_add(Device& device, Index length, double a, const double* x, double b, double* y);

void convert(Device& device, Index length, const double* from, float* to);

/// The most vectors that recombine() makes.
inline constexpr int max_recombined = 160;

/// In place: vector j becomes sum_i weights[j * count + i] vector i, for j below `kept`. One pass over the vectors.
void recombine(Device& device, double* vectors, Index length, int count, const double* weights, int kept);

}  // namespace sbd
