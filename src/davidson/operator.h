#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>

#include "device/any_vector.h"

namespace sbd {

/// `single` lets the off-diagonal part of a product run in single precision: FP32 on the CPU, TF32 on tensor cores.
enum class Accuracy : std::uint8_t { fp64, single };

inline const char* product_phase(Accuracy accuracy) {
  return accuracy == Accuracy::fp64 ? "product" : "product in single precision";
}

/// What diagonals hold where a vector has padding.
inline constexpr double padding_diagonal = 1e100;

/// A symmetric operator on one sector. Vectors are this rank's parts, in the device's memory.
class Operator {
 public:
  virtual ~Operator() = default;

  [[nodiscard]] virtual Index size() const = 0;

  /// Its diagonal, or a stand-in for it, for preconditioning.
  [[nodiscard]] virtual const double* diagonal() const = 0;

  /// Calls visit(first, count, diagonal) for consecutive parts of it.
  virtual void for_each_diagonal_slab(const std::function<void(Index, Index, const double*)>& visit) {
    visit(0, size(), diagonal());
  }

  /// Overwrites y with the operator times x. It is collective, and only queues work: it allocates nothing.
  virtual void apply(const double* x, double* y, Accuracy accuracy) = 0;

  /// This rank's work and traffic in one product.
  [[nodiscard]] virtual double multiply_adds() const = 0;
  [[nodiscard]] virtual Index sent_bytes(Accuracy accuracy) const = 0;
};

/// One that takes vectors of any precision. It need not keep its diagonal(), which is then null.
class LeanOperator : public Operator {
 public:
  /// The elements of the diagonal that it holds at once, if it does not keep them.
  static Index slab_for(Index size) { return std::min<Index>(size, 256 * std::clamp<Index>(size >> 13, 64, 1 << 17)); }

  /// y = (A - shift) x. An element of y may be rounded a few times on the way.
  virtual void apply_shifted(AnyVector x, AnyVector y, double shift, Accuracy accuracy) = 0;
};

}  // namespace sbd
