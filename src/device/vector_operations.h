// Element-wise operations on vectors in a device's memory.
#pragma once

#include <array>
#include <span>
#include <vector>

#include "device/any_vector.h"
#include "device/team.h"

namespace sbd {

/// y = a x + b y.
void scale_and_add(Device& device, Index length, double a, const double* x, double b, double* y);

/// y += a weight[0] x, with the weight in the device's memory.
void add_weighted(Device& device, Index length, double a, const double* weight, const double* x, double* y);

/// y = (factors - shift) x, element by element.
void multiply_shifted(Device& device, Index length, const double* factors, double shift, AnyVector x, AnyVector y);

void convert(Device& device, Index length, AnyVector from, AnyVector to);

/// The dot products of pairs of distributed vectors. Collective.
std::vector<double> dots_of(const Team& team, Index length, std::span<const std::array<AnyVector, 2>> pairs);

/// The most vectors that recombine() makes.
inline constexpr int max_recombined = 268;

/// In place, in both sets: vector j becomes sum_i weights[j * count + i] vector i, for j below `kept`. It is one pass
/// over the vectors. The weights are on the host, and `scratch` has room for them on the device.
void recombine(Device& device, std::array<double*, 2> sets, Index length, std::span<const double> weights, int kept,
               double* scratch);

}  // namespace sbd
