#include <array>

#include "sbd/linalg/gpu_small.h"
#include "sbd/linalg/kernels.h"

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

/// A thread per element; blockIdx.y is the product.
template <class T>
__global__ void small_gemm(const __grid_constant__ std::array<Product<T>, max_products_at_once> products) {
  const Product<T>& product = products[blockIdx.y];
  const int columns = product.c.columns;
  const int element = blockIdx.x * block_threads + threadIdx.x;
  if (element >= product.c.rows * columns) return;
  const bool transposed = product.transpose_b == Transpose::yes;
  const T* row = product.a.data + element / columns * product.a.stride;
  const T* column = product.b.data + element % columns * (transposed ? product.b.stride : 1);
  const Index step = transposed ? 1 : product.b.stride;
  T sum = 0;
#pragma unroll 16
  for (int k = 0; k < product.a.columns; ++k) sum += row[k] * column[k * step];
  T& out = product.c.data[element / columns * product.c.stride + element % columns];
  out = product.overwrite ? sum : out + sum;
}

}  // namespace

void dots_of_short(const Context& context, const Vectors& vectors, const double* x, double* products) {
  short_dots<<<vectors.count, dot_threads, 0, context.stream()>>>(vectors, x, products);
  context.check_launch();
}

template <class T>
void multiply_small(const Context& context, std::span<const Product<T>> products) {
  if (products.empty()) return;
  std::array<Product<T>, max_products_at_once> all{};
  std::copy(products.begin(), products.end(), all.begin());
  Index elements = 0;
  for (const Product<T>& product : products) elements = std::max(elements, product.c.rows * product.c.columns);
  small_gemm<<<dim3(ceil_div(elements, block_threads), products.size()), block_threads, 0, context.stream()>>>(all);
  context.check_launch();
}

template void multiply_small(const Context&, std::span<const Product<float>>);
template void multiply_small(const Context&, std::span<const Product<double>>);

}  // namespace sbd::gpu
