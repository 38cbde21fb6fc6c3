#pragma once

#include <array>
#include <optional>
#include <span>
#include <vector>

#include "device/device.h"
#include "sbd/basis/basis.h"
#include "space/sector.h"

namespace sbd {

/// Per spin and string: the sum, and the largest, of |c|^2 over the string's partners.
struct StringWeights {
  std::array<std::vector<double>, 2> sums;
  std::array<std::vector<double>, 2> peaks;
};

/// A number in [-1, 1) that depends only on its arguments, and so not on the ranks or the back end.
SBD_HOST_DEVICE constexpr double random_amplitude(Determinant determinant, std::uint32_t seed) {
  constexpr std::uint64_t stride =
      0xd1342543de82ef95U;  // Odd and irregular, so that seeds share no stretch of counters.
  return 2 * scrambled(seed * stride + determinant.alpha * max_strings + determinant.beta) - 1;
}

/// What the elements of this rank's part of a sector's vector mean.
///
/// Each is the coefficient of a determinant |a b> or, under spin flip, of (|a b> + flip |b a>) / sqrt(2). Others are
/// padding and stay zero. `vector` is in the memory of a device like the one that made this.
class Layout {
 public:
  virtual ~Layout() = default;

  [[nodiscard]] virtual Index size() const = 0;

  /// The determinant |a b> of each of a few elements, or nothing for padding.
  [[nodiscard]] virtual std::vector<std::optional<Determinant>> determinants(Device& device,
                                                                             std::span<const Index> elements) const = 0;

  /// Adds the projection of sum_k amplitudes[k] |determinants[k]> to the vector, all in the device's memory. It skips
  /// what other ranks or sectors hold, and determinants with a negative index.
  virtual void add(Device& device, const Determinant* determinants, const double* amplitudes, Index count,
                   double* vector) const = 0;

  /// Overwrites `amplitudes`, on the device, with those of `count` determinants of the basis; 0 for other ranks'.
  /// This alone is collective.
  virtual void read(Device& device, const double* vector, Index first, Index count, double* amplitudes) const = 0;

  /// Overwrites the vector with random_amplitude().
  virtual void randomize(Device& device, std::uint32_t seed, double* vector) const = 0;

  /// Over this rank's part.
  [[nodiscard]] virtual StringWeights string_weights(Device& device, const double* vector) const = 0;
};

}  // namespace sbd
