// Vectors in a device's memory whose precision is chosen at run time.
#pragma once

#include <cstdint>
#include <cstring>

#include "sbd/core/types.h"

namespace sbd {

/// A number of 16 bits: a sign, 6 bits of exponent and 9 of mantissa. It reaches from 2^-47 to 2^16, so unlike FP16 it
/// needs no scale that follows a vector's norm. Smaller numbers become 0, and larger ones the largest.
class Short {
 public:
  /// The root mean square of the relative error of rounding.
  static constexpr double error = 4e-4;

  SBD_HOST_DEVICE explicit Short(float value) {
    std::uint32_t bits = 0;
    memcpy(&bits, &value, sizeof bits);
    const int rounded = static_cast<int>(((bits & 0x7fffffffU) + (1U << (dropped - 1))) >> dropped) - offset;
    const int magnitude = rounded < (1 << 9) ? 0 : rounded > 0x7fff ? 0x7fff : rounded;
    code_ = static_cast<std::uint16_t>((bits >> 16U & 0x8000U) | magnitude);
  }

  SBD_HOST_DEVICE explicit operator float() const {
    const std::uint32_t magnitude = code_ & 0x7fffU;
    const std::uint32_t bits = magnitude == 0 ? 0 : (code_ & 0x8000U) << 16U | (magnitude + offset) << dropped;
    float value = 0;
    memcpy(&value, &bits, sizeof value);
    return value;
  }

 private:
  static constexpr int dropped = 23 - 9;          // Of a float's mantissa.
  static constexpr int offset = (127 - 48) << 9;  // Between the exponents.
  std::uint16_t code_;
};

/// It refers to doubles, floats or Shorts. The last count in multiples of a scale.
class AnyVector {
 public:
  // NOLINTBEGIN(google-explicit-constructor): it stands for a pointer.
  AnyVector() = default;
  AnyVector(const double* data) : data_(const_cast<double*>(data)) {}
  AnyVector(const float* data) : data_(const_cast<float*>(data)), bytes_(sizeof(float)) {}
  AnyVector(Short* data, double scale) : data_(data), bytes_(sizeof(Short)), scale_(scale), inverse_(1 / scale) {}
  // NOLINTEND(google-explicit-constructor)

  [[nodiscard]] bool is_fp64() const { return bytes_ == sizeof(double); }
  [[nodiscard]] double* fp64() const { return static_cast<double*>(data_); }

  SBD_HOST_DEVICE double operator[](Index i) const {
    if (bytes_ == sizeof(Short)) return scale_ * static_cast<float>(static_cast<const Short*>(data_)[i]);
    return bytes_ == sizeof(float) ? static_cast<const float*>(data_)[i] : static_cast<const double*>(data_)[i];
  }

  SBD_HOST_DEVICE void set(Index i, double value) const {
    if (bytes_ == sizeof(Short)) {
      static_cast<Short*>(data_)[i] = Short(static_cast<float>(value * inverse_));
    } else if (bytes_ == sizeof(float)) {
      static_cast<float*>(data_)[i] = static_cast<float>(value);
    } else {
      static_cast<double*>(data_)[i] = value;
    }
  }

  /// From an element on.
  SBD_HOST_DEVICE AnyVector operator+(Index first) const {
    AnyVector rest = *this;
    rest.data_ = static_cast<char*>(data_) + first * bytes_;
    return rest;
  }

 private:
  void* data_ = nullptr;
  int bytes_ = sizeof(double);
  double scale_ = 1;
  double inverse_ = 1;
};

}  // namespace sbd
