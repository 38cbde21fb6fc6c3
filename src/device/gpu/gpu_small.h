// Operations so small that a call into cuBLAS costs several times their work. Each of these is a single launch.
#pragma once

#include "device/device.h"
#include "device/gpu/context.h"

namespace sbd::gpu {

void dots_of_short(const Context& context, const Vectors& vectors, const double* x, double* products);

template <class T>
void multiply_small(const Context& context, std::span<const Gemm<T>> products);

}  // namespace sbd::gpu
