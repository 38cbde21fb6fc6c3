#include <array>

#include "device/gpu/gpu_small.h"
#include "device/gpu/tensor_core.h"
#include "device/kernels.h"

namespace sbd::gpu {
namespace {

constexpr int dot_threads = 32 * 32;

/// A block per vector.
__global__ void __launch_bounds__(dot_threads) short_dots(Vectors vectors, const double* x, double* products) {
  __shared__ double warp_sums[32];
  const double* vector = vectors.data + blockIdx.x * vectors.length;
  double sum = 0;
#pragma unroll 8
  for (int i = threadIdx.x; i < vectors.length; i += dot_threads) sum += vector[i] * x[i];
  warp_sums[threadIdx.x / 32] = Lanes<32>{}.sum(sum);
  __syncthreads();
  if (threadIdx.x < 32) products[blockIdx.x] = Lanes<32>{}.sum(warp_sums[threadIdx.x]);
}

constexpr int edge = 16;
constexpr int gemm_warps = edge * edge / 32;

/// A block per square of the result; blockIdx.y is the product. Its warps share the inner dimension, so that each waits
/// for few loads.
template <class T>
__global__ void small_gemm(const __grid_constant__ std::array<Gemm<T>, max_gemms_at_once> products) {
  __shared__ T parts[gemm_warps][edge][edge];
  const Gemm<T>& product = products[blockIdx.y];
  const int across = product.c.columns / edge;
  const int first_row = blockIdx.x / across * edge;
  const int first_column = blockIdx.x % across * edge;
  if (first_row >= product.c.rows) return;

  const int warp = threadIdx.x / 32;
  const int group = threadIdx.x % 32 / 4;
  const int member = threadIdx.x % 4;
  const bool transposed = product.transpose_b == Transpose::yes;
  const auto a_at = [&](int row, int k) {
    return to_operand(product.a.data[(first_row + row) * product.a.stride + k]);
  };
  const auto b_at = [&](int k, int column) {
    const int j = first_column + column;
    return to_operand(product.b.data[transposed ? j * product.b.stride + k : k * product.b.stride + j]);
  };
  T sums[2][4] = {};
#pragma unroll 4
  for (int k = 8 * warp + member; k < product.a.columns; k += 8 * gemm_warps) {
    const T a[4] = {a_at(group, k), a_at(group + 8, k), a_at(group, k + 4), a_at(group + 8, k + 4)};
#pragma unroll
    for (int half = 0; half < 2; ++half) {
      const T b[2] = {b_at(k, 8 * half + group), b_at(k + 4, 8 * half + group)};
      multiply_add(a, b, sums[half]);
    }
  }
#pragma unroll
  for (int i = 0; i < 8; ++i) parts[warp][group + i % 4 / 2 * 8][i / 4 * 8 + 2 * member + i % 2] = sums[i / 4][i % 4];
  __syncthreads();

  const int row = threadIdx.x / edge;
  const int column = threadIdx.x % edge;
  T& out = product.c.data[(first_row + row) * product.c.stride + first_column + column];
  T sum = product.overwrite ? 0 : out;
  for (const auto& part : parts) sum += part[row][column];
  out = sum;
}

}  // namespace

void dots_of_short(const Context& context, const Vectors& vectors, const double* x, double* products) {
  short_dots<<<vectors.count, dot_threads, 0, context.stream()>>>(vectors, x, products);
  context.check_launch();
}

template <class T>
void multiply_small(const Context& context, std::span<const Gemm<T>> products) {
  if (products.empty()) return;
  std::array<Gemm<T>, max_gemms_at_once> all{};
  std::copy(products.begin(), products.end(), all.begin());
  Index elements = 0;
  for (const Gemm<T>& product : products) elements = std::max(elements, product.c.rows * product.c.columns);
  small_gemm<<<dim3(elements / (edge * edge), products.size()), edge * edge, 0, context.stream()>>>(all);
  context.check_launch();
}

template void multiply_small(const Context&, std::span<const Gemm<float>>);
template void multiply_small(const Context&, std::span<const Gemm<double>>);

}  // namespace sbd::gpu
