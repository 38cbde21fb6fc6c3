// Operations so small that a call into cuBLAS costs several times their work. Each of these is a single launch.
#pragma once

#include "sbd/gpu/context.h"
#include "sbd/linalg/device.h"

namespace sbd::gpu {

inline constexpr Index short_vector = 1 << 15;
inline constexpr Index small_products = 1 << 24;  ///< Multiply-adds.

void dots_of_short(const Context& context, const Vectors& vectors, const double* x, double* products);

template <class T>
void multiply_small(const Context& context, std::span<const Product<T>> products);

}  // namespace sbd::gpu
