// Device::dots() and Device::combine() with CUB and Thrust, for builds without SBD_USE_CUBLAS and for the shapes
// at which cuBLAS is slow.
#pragma once

#include "sbd/gpu/context.h"
#include "sbd/linalg/device.h"

namespace sbd::gpu {

void dots(const Context& context, const Vectors& vectors, const double* x, double* products);
void combine(const Context& context, const Vectors& vectors, const double* weights, double* x);

}  // namespace sbd::gpu
