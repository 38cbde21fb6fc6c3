// All of a Davidson iteration for one root apart from its product, as one GPU kernel that needs nothing from the host.
#pragma once

#include <array>

#include "device/device.h"

namespace sbd::resident {

/// The most vectors in the search space.
inline constexpr int max_size = 14;

using Column = std::array<double, max_size>;

/// What one step hands to the next.
struct Handover {
  int size;  ///< Vectors with images.
  Index ticket;
  std::array<Column, max_size> projection;
  Column ritz_vector;
  double ritz_value;
};

/// What a step tells the host, in pinned memory.
struct Report {
  Column projection;  ///< Of the newest vector.
  Column ritz_vector;
  double residual_square;
  double gain;
  double admixture;
  bool has_correction;
  Index ticket;  ///< Written last: that of the state which began the run.
};

/// Every step has the same addresses, so one graph serves them all. For that, products go from the last vector of the
/// basis to the last image, which are free until the space is full. Steps copy the vectors in and the images out.
struct Addresses {
  double* basis;
  double* images;
  const double* diagonal;
  int length;  ///< Short enough for all vectors to have 32-bit offsets.
  int capacity;
  Handover* state;
  Report* reports;  ///< By the size of the space.
  double* partial_sums;
  double energy_unit;
};

Index partial_sums_size(const gpu::Context& context);

/// Appends the orthonormal correction to the Ritz pair of `start`.
void queue_first_step(const gpu::Context& context, const Addresses& work, const Handover& start);

/// Projects the product of the last correction. Unless that fills the space, it then finds the lowest Ritz pair, and
/// appends the correction to that.
void queue_next_step(const gpu::Context& context, const Addresses& work);

}  // namespace sbd::resident
