// CPU kernels are templates on the register width; this picks the width for the processor at hand.
#pragma once

#include <cstddef>
#include <type_traits>
#include <utility>

namespace sbd::simd {

template <class T, int Bytes>
struct Register {
  using Type [[gnu::vector_size(Bytes), gnu::aligned(alignof(T)), gnu::may_alias]] = T;
  static constexpr int lanes = Bytes / sizeof(T);

  static Type& at(T* address) { return *reinterpret_cast<Type*>(address); }
  static const Type& at(const T* address) { return *reinterpret_cast<const Type*>(address); }

  /// Copies a square of `lanes` rows, transposed. Each of the log2(lanes) rounds is a perfect shuffle.
  static void transpose(const T* const* rows, std::ptrdiff_t column, T* out, std::ptrdiff_t out_stride) {
    Type square[lanes];
#pragma GCC unroll 16
    for (int i = 0; i < lanes; ++i) square[i] = at(rows[i] + column);
#pragma GCC unroll 4
    for (int round = 1; round < lanes; round *= 2) {
      Type next[lanes];
#pragma GCC unroll 8
      for (int i = 0; i < lanes / 2; ++i) {
        interleave(square[i], square[i + lanes / 2], next + 2 * i, std::make_integer_sequence<int, lanes>{});
      }
#pragma GCC unroll 16
      for (int i = 0; i < lanes; ++i) square[i] = next[i];
    }
#pragma GCC unroll 16
    for (int i = 0; i < lanes; ++i) at(out + i * out_stride) = square[i];
  }

 private:
  template <int... Lane>
  static void interleave(const Type& a, const Type& b, Type* out, std::integer_sequence<int, Lane...> /*lanes*/) {
#ifdef __clang__
    out[0] = __builtin_shufflevector(a, b, (Lane % 2 * lanes + Lane / 2)...);
    out[1] = __builtin_shufflevector(a, b, (Lane % 2 * lanes + (lanes + Lane) / 2)...);
#else
    using Mask = decltype(a < b);
    out[0] = __builtin_shuffle(a, b, Mask{(Lane % 2 * lanes + Lane / 2)...});
    out[1] = __builtin_shuffle(a, b, Mask{(Lane % 2 * lanes + (lanes + Lane) / 2)...});
#endif
  }
};

template <int Value>
using Constant = std::integral_constant<int, Value>;

/// Calls kernel(Constant<count>) for a `count` from 1 to Most that is known only at run time.
template <int Most, class Kernel>
void with_constant(int count, const Kernel& kernel) {
  if constexpr (Most > 1) {
    if (count < Most) return with_constant<Most - 1>(count, kernel);
  }
  kernel(Constant<Most>{});
}

#ifdef __x86_64__
inline int register_bytes() {
  if (__builtin_cpu_supports("avx512vl")) return 64;
  return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") ? 32 : 16;
}

template <class Kernel>
[[gnu::target("avx512f,avx512vl,fma"), gnu::flatten]] void run_with_avx512(const Kernel& kernel) {
  kernel(Constant<64>{});
}

template <class Kernel>
[[gnu::target("avx2,fma"), gnu::flatten]] void run_with_avx2(const Kernel& kernel) {
  kernel(Constant<32>{});
}
#else
inline int register_bytes() { return 16; }
#endif

/// Calls kernel(Constant<register_bytes()>), compiled for that instruction set with all that it calls.
template <class Kernel>
void dispatch(const Kernel& kernel) {
#ifdef __x86_64__
  if (register_bytes() == 64) return run_with_avx512(kernel);
  if (register_bytes() == 32) return run_with_avx2(kernel);
#endif
  kernel(Constant<16>{});
}

}  // namespace sbd::simd
