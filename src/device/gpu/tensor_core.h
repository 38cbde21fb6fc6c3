// For nvcc only: a warp's product of a 16 by 8 and an 8 by 8 matrix.
//
// With group = lane / 4 and member = lane % 4, a lane holds
//   a = A[group][member], A[group + 8][member], A[group][member + 4], A[group + 8][member + 4]
//   b = B[member][group], B[member + 4][group]
//   c = C[group][2 member], C[group][2 member + 1], C[group + 8][2 member], C[group + 8][2 member + 1].
#pragma once

namespace sbd::gpu {

/// Rounds to what the tensor cores read of a T. Left to themselves they would truncate a float to TF32.
template <class T>
__device__ T to_operand(T value) {
#if __CUDA_ARCH__ >= 800
  if constexpr (sizeof(T) == 4) return __uint_as_float((__float_as_uint(value) + 0x1000U) & ~0x1fffU);
#endif
  return value;
}

/// Flips the sign if the top bit of `bits` is set. Its other bits are 0.
__device__ inline float flip_sign(float value, unsigned bits) { return __uint_as_float(__float_as_uint(value) ^ bits); }
__device__ inline double flip_sign(double value, unsigned bits) {
  return __hiloint2double(__double2hiint(value) ^ bits, __double2loint(value));
}

/// Reads shared memory at a 32-bit address, which spares the compiler's arithmetic on generic pointers.
template <class T>
__device__ T load_shared(unsigned address) {
  T value;
  if constexpr (sizeof(T) == 4) {
    asm volatile("ld.shared.f32 %0, [%1];" : "=f"(value) : "r"(address));
  } else {
    asm volatile("ld.shared.f64 %0, [%1];" : "=d"(value) : "r"(address));
  }
  return value;
}

/// Reads a table at this point of the program. The compiler would move a plain load down to its first use.
__device__ inline unsigned load_now(const unsigned* address) {
  unsigned value;
  asm volatile("ld.global.nc.u32 %0, [%1];" : "=r"(value) : "l"(address));
  return value;
}
__device__ inline uint2 load_now(const uint2* address) {
  uint2 value;
  asm volatile("ld.global.nc.v2.u32 {%0,%1}, [%2];" : "=r"(value.x), "=r"(value.y) : "l"(address));
  return value;
}

/// The address for load_shared(), held in a register: the compiler would work it out anew at every use.
__device__ inline unsigned shared_address(const void* pointer) {
  return __shfl_sync(~0U, static_cast<unsigned>(__cvta_generic_to_shared(pointer)), threadIdx.x % 32);
}

#if __CUDA_ARCH__ >= 800

__device__ inline void multiply_add(const float (&a)[4], const float (&b)[2], float (&c)[4]) {
  asm("mma.sync.aligned.m16n8k8.row.col.f32.tf32.tf32.f32 {%0,%1,%2,%3},{%4,%5,%6,%7},{%8,%9},{%0,%1,%2,%3};"
      : "+f"(c[0]), "+f"(c[1]), "+f"(c[2]), "+f"(c[3])
      : "r"(__float_as_uint(a[0])), "r"(__float_as_uint(a[1])), "r"(__float_as_uint(a[2])), "r"(__float_as_uint(a[3])),
        "r"(__float_as_uint(b[0])), "r"(__float_as_uint(b[1])));
}

__device__ inline void multiply_add(const double (&a)[4], const double (&b)[2], double (&c)[4]) {
#if __CUDA_ARCH__ >= 900
  asm("mma.sync.aligned.m16n8k8.row.col.f64.f64.f64.f64 {%0,%1,%2,%3},{%4,%5,%6,%7},{%8,%9},{%0,%1,%2,%3};"
      : "+d"(c[0]), "+d"(c[1]), "+d"(c[2]), "+d"(c[3])
      : "d"(a[0]), "d"(a[1]), "d"(a[2]), "d"(a[3]), "d"(b[0]), "d"(b[1]));
#else
#pragma unroll
  for (int part = 0; part < 4; ++part) {  // Ampere multiplies 8 by 4 with 4 by 8.
    asm("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0,%1},{%2},{%3},{%0,%1};"
        : "+d"(c[2 * (part % 2)]), "+d"(c[2 * (part % 2) + 1])
        : "d"(a[part]), "d"(b[part / 2]));
  }
#endif
}

#else

template <class T>
struct FourNumbers {
  T values[4];
};

/// Older cards pass the operands between lanes and use plain arithmetic. Inlined at every use, this would take longer
/// to compile than any other file.
template <class T>
__device__ __noinline__ FourNumbers<T> multiply_add_in_lanes(FourNumbers<T> a, T first_b, T second_b,
                                                             FourNumbers<T> c) {
  const int member = threadIdx.x % 4;
#pragma unroll
  for (int k = 0; k < 8; ++k) {
    const T upper = __shfl_sync(~0U, a.values[2 * (k / 4)], k % 4, 4);
    const T lower = __shfl_sync(~0U, a.values[2 * (k / 4) + 1], k % 4, 4);
#pragma unroll
    for (int j = 0; j < 2; ++j) {
      const T factor = __shfl_sync(~0U, k < 4 ? first_b : second_b, (2 * member + j) * 4 + k % 4);
      c.values[j] += upper * factor;
      c.values[2 + j] += lower * factor;
    }
  }
  return c;
}

template <class T>
__device__ void multiply_add(const T (&a)[4], const T (&b)[2], T (&c)[4]) {
  const FourNumbers<T> sums = multiply_add_in_lanes<T>({a[0], a[1], a[2], a[3]}, b[0], b[1], {c[0], c[1], c[2], c[3]});
  for (int k = 0; k < 4; ++k) c[k] = sums.values[k];
}

#endif

}  // namespace sbd::gpu
