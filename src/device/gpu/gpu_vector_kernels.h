// Device::dots() and Device::combine() with CUB and Thrust, for builds without SBD_USE_CUBLAS and for the shapes
// at which cuBLAS is slow; and Device::accumulate() and sort().
#pragma once

#include "device/device.h"
#include "device/gpu/context.h"

namespace sbd::gpu {

void dots(const Context& context, const Vectors& vectors, const Vectors& others, double* products);
void combine(const Context& context, const Vectors& vectors, const double* weights, double* x);
void accumulate(Device& device, Index* counts, Index length);
void sort(Device& device, Word* keys, int* values, Index count, int bits);

}  // namespace sbd::gpu
