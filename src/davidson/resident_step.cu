// Every block repeats the small algebra on the same numbers in the same order, so all take the same branches.
#include "davidson/resident_step.h"

#include <cooperative_groups.h>

#include <cuda/atomic>

#include "davidson/correction.h"
#include "device/gpu/context.h"

namespace sbd::resident {
namespace {

constexpr int threads = 256;
static_assert(threads >= max_size * max_size);
constexpr int warps = threads / 32;

/// The places of the sums: first the dot products with the vectors. A correction meets fewer of those than a product.
constexpr int sum_count = 16;
constexpr int most_before_correction = max_size - 1;
constexpr int correction_square = most_before_correction;
constexpr int residual_square = max_size;
constexpr int gain = max_size + 1;

using Sums = std::array<double, sum_count>;

struct Shared {
  Handover state;
  Sums totals;
  std::array<Sums, warps> warp_sums;
  std::array<std::array<Column, max_size>, 2> elimination;
  Column unnormalized;
};

__device__ double sum_of_squares(const double* values, int count) {
  double sums[2] = {};
#pragma unroll
  for (int j = 0; j < count; ++j) sums[j % 2] += values[j] * values[j];
  return sums[0] + sums[1];
}

class FusedStep {
 public:
  __device__ FusedStep(const Addresses& work, Shared& shared) : work_(work), shared_(shared), state_(shared.state) {}

  __device__ void project_product() {
    const int newest = state_.size;
    Sums sums{};
    for_each_element([&](int i) {
      const double probe = element(work_.basis, newest, i);
      const double product = element(work_.images, work_.capacity - 1, i);
      const Column images = elements(work_.images, newest, i);
#pragma unroll
      for (int j = 0; j < max_size; ++j) sums[j] += (j == newest ? product : images[j]) * probe;
      element(work_.images, newest, i) = product;
    });
    add_up(sums);
    if (const int j = threadIdx.x; j <= newest) {
      state_.projection[j][newest] = state_.projection[newest][j] = shared_.totals[j];
    }
    if (threadIdx.x == 0) state_.size = newest + 1;
    __syncthreads();
  }

  /// Newton's method on the Schur complement of P - theta for one element of the vector, which is the largest of the
  /// last Ritz vector. It starts from the best mixture of that with the new vector, and falls to the eigenvalue.
  __device__ void find_lowest_ritz_pair() {
    constexpr int most_rounds = 8;
    const int newest = state_.size - 1;
    int anchor = 0;
    double coupling = 0;
    double largest = 0;
#pragma unroll
    for (int j = 0; j < max_size; ++j) {
      const double weight = state_.ritz_vector[j];
      if (std::abs(weight) > largest) anchor = j;
      largest = std::fmax(largest, std::abs(weight));
      coupling += weight * state_.projection[newest][j];
    }
    const double half_gap = (state_.projection[newest][newest] - state_.ritz_value) / 2;
    double theta = state_.ritz_value + (half_gap - std::sqrt(half_gap * half_gap + coupling * coupling));
    const double rounding = 1e-15 * (std::abs(theta) + std::abs(half_gap));

    double square = 0;
    for (int round = 0; round < most_rounds; ++round) {
      const double complement = eliminate(theta, anchor);
      square = sum_of_squares(shared_.unnormalized.data(), max_size);
      theta += complement / square;
      if (std::abs(complement) <= rounding * square) break;
    }
    if (threadIdx.x <= newest) state_.ritz_vector[threadIdx.x] = shared_.unnormalized[threadIdx.x] * rsqrt(square);
    if (threadIdx.x == 0) state_.ritz_value = theta;
    __syncthreads();
  }

  /// Classical Gram-Schmidt, repeated if it loses much.
  __device__ void append_correction(Report& report) {
    const int size = state_.size;
    const double theta = state_.ritz_value;
    Sums sums{};
    for_each_element([&](int i) {
      const Column basis = elements(work_.basis, size, i);
      const Column images = elements(work_.images, size, i);
      double residual = 0;
#pragma unroll
      for (int j = 0; j < max_size; ++j) residual += state_.ritz_vector[j] * (images[j] - theta * basis[j]);
      const double correction = preconditioned(residual, work_.diagonal[i], theta, work_.energy_unit);
      element(work_.basis, size, i) = correction;
      add_dots(basis, correction, sums);
      sums[residual_square] += residual * residual;
      sums[gain] += residual * correction;
    });
    add_up(sums);
    report.residual_square = shared_.totals[residual_square];
    report.gain = shared_.totals[gain];
    report.admixture = shared_.totals[correction_square];

    for (int pass = 0; pass < 2 && !report.has_correction; ++pass) {
      if (pass > 0) add_up(sums);
      const GramSchmidt lengths{shared_.totals[correction_square],
                                sum_of_squares(shared_.totals.data(), most_before_correction)};
      const double scale = lengths.scale();
      report.has_correction = lengths.loses_little();
      sums = {};
      for_each_element([&](int i) {
        const Column basis = elements(work_.basis, size, i);
        double rest = element(work_.basis, size, i);
#pragma unroll
        for (int j = 0; j < most_before_correction; ++j) rest -= shared_.totals[j] * basis[j];
        element(work_.basis, size, i) = element(work_.basis, work_.capacity - 1, i) = scale * rest;
        if (!report.has_correction) add_dots(basis, scale * rest, sums);
      });
    }
  }

 private:
  template <class Visitor>
  __device__ void for_each_element(Visitor visit) const {
    for (int i = blockIdx.x * threads + threadIdx.x; i < work_.length; i += gridDim.x * threads) visit(i);
  }

  __device__ double& element(double* vectors, int j, int i) const { return vectors[j * work_.length + i]; }

  /// Of the first `count` vectors, and zeros for the rest.
  __device__ Column elements(double* vectors, int count, int i) const {
    Column values;
#pragma unroll
    for (int j = 0; j < max_size; ++j) values[j] = j < count ? element(vectors, j, i) : 0;
    return values;
  }

  __device__ static void add_dots(const Column& basis, double correction, Sums& sums) {
#pragma unroll
    for (int j = 0; j < most_before_correction; ++j) sums[j] += basis[j] * correction;
    sums[correction_square] += correction * correction;
  }

  /// Leaves the sums over the whole grid in shared_.totals.
  __device__ void add_up(Sums& sums) {
    // In each round a lane keeps half of its sums and trades the other half. Lanes 2k and 2k + 1 end up with sum k.
#pragma unroll
    for (int half = sum_count / 2; half > 0; half /= 2) {
      const bool upper = (threadIdx.x & 2 * half) != 0;
#pragma unroll
      for (int j = 0; j < sum_count / 2; ++j) {
        if (j >= half) continue;
        const double traded = __shfl_xor_sync(~0U, upper ? sums[j] : sums[j + half], 2 * half);
        sums[j] = (upper ? sums[j + half] : sums[j]) + traded;
      }
    }
    const int place = threadIdx.x % 32 / 2;
    const double of_block = add_up_block(sums[0], place);

    // Two arrays take turns, so that no block overwrites what a slower one has yet to read.
    double* partial_sums = work_.partial_sums + rounds_++ % 2 * gridDim.x * sum_count;
    if (threadIdx.x < sum_count) partial_sums[blockIdx.x * sum_count + threadIdx.x] = of_block;
    cooperative_groups::this_grid().sync();
    double part = 0;
#pragma unroll 8
    for (int block = threadIdx.x / 32 * 2 + threadIdx.x % 2; block < gridDim.x; block += 2 * warps) {
      part += partial_sums[block * sum_count + place];
    }
    const double total = add_up_block(part, place);
    if (threadIdx.x < sum_count) shared_.totals[threadIdx.x] = total;
    __syncthreads();
  }

  /// Thread k gets the total of the threads whose place is k.
  __device__ double add_up_block(double part, int place) {
    part += __shfl_xor_sync(~0U, part, 1);
    if (threadIdx.x % 2 == 0) shared_.warp_sums[threadIdx.x / 32][place] = part;
    __syncthreads();
    double total = 0;
    if (threadIdx.x < sum_count) {
      for (const Sums& of_warp : shared_.warp_sums) total += of_warp[threadIdx.x];
    }
    return total;
  }

  /// Gauss-Jordan elimination with a thread per element: solves all rows of (P - theta) z = 0 but the anchor's, for
  /// z[anchor] = 1, and returns z^T (P - theta) z. Near the lowest eigenvalue those rows need no pivoting.
  __device__ double eliminate(double theta, int anchor) {
    const int size = state_.size;
    const int row = threadIdx.x / max_size;
    const int column = threadIdx.x % max_size;
    const bool inside = row < size && column < size;
    double value = inside ? state_.projection[row][column] - (row == column ? theta : 0) : 0;
    int turn = 0;
    const auto publish = [&]() -> const auto& {
      auto& matrix = shared_.elimination[turn++ % 2];
      if (inside) matrix[row][column] = value;
      __syncthreads();
      return matrix;
    };
    for (int pivot = 0; pivot < size; ++pivot) {
      if (pivot == anchor) continue;
      const auto& matrix = publish();
      if (inside && row != pivot) value -= matrix[row][pivot] * matrix[pivot][column] * __drcp_rn(matrix[pivot][pivot]);
    }
    const auto& matrix = publish();
    if (row < max_size && column == anchor) {
      shared_.unnormalized[row] = !inside ? 0 : row == anchor ? 1 : -value / matrix[row][row];
    }
    const double complement = matrix[anchor][anchor];
    __syncthreads();
    return complement;
  }

  const Addresses& work_;
  Shared& shared_;
  Handover& state_;
  int rounds_ = 0;
};

__device__ void copy_state(const Handover& from, Handover& to) {
  static_assert(sizeof(Handover) <= threads * sizeof(Index));
  if (threadIdx.x >= sizeof(Handover) / sizeof(Index)) return;
  reinterpret_cast<Index*>(&to)[threadIdx.x] = reinterpret_cast<const Index*>(&from)[threadIdx.x];
}

__device__ void run_step(const Addresses& work, const Handover& before, bool has_product) {
  __shared__ Shared shared;
  Handover& state = shared.state;
  copy_state(before, state);
  __syncthreads();
  FusedStep step(work, shared);
  Report report{};
  if (has_product) step.project_product();
  if (state.size < work.capacity) {
    if (has_product) step.find_lowest_ritz_pair();
    step.append_correction(report);
  }
  if (blockIdx.x > 0) return;

  copy_state(state, *work.state);
  Report& sent = work.reports[state.size];
  if (threadIdx.x < max_size) {
    sent.projection[threadIdx.x] = state.projection[state.size - 1][threadIdx.x];
    sent.ritz_vector[threadIdx.x] = state.ritz_vector[threadIdx.x];
  }
  if (threadIdx.x == 0) {
    sent.residual_square = report.residual_square;
    sent.gain = report.gain;
    sent.admixture = report.admixture;
    sent.has_correction = report.has_correction;
  }
  __syncthreads();
  if (threadIdx.x == 0) cuda::atomic_ref(sent.ticket).store(state.ticket, cuda::memory_order_release);
}

__global__ void __launch_bounds__(threads)
    first_step(const __grid_constant__ Addresses work, const __grid_constant__ Handover start) {
  run_step(work, start, false);
}

__global__ void __launch_bounds__(threads) next_step(const __grid_constant__ Addresses work) {
  run_step(work, *work.state, true);
}

/// The blocks wait for each other, so each needs a multiprocessor.
template <class... Arguments>
void launch(const gpu::Context& context, Index length, void (*kernel)(Arguments...), Arguments... arguments) {
  void* addresses[] = {&arguments...};
  const auto blocks = std::min<unsigned>(ceil_div(length, threads), context.properties().multiProcessorCount);
  SBD_CHECK_CUDA(cudaLaunchCooperativeKernel(kernel, blocks, threads, addresses, 0, context.stream()));
  context.check_launch();
}

}  // namespace

Index partial_sums_size(const gpu::Context& context) {
  return 2 * context.properties().multiProcessorCount * sum_count;
}

void queue_first_step(const gpu::Context& context, const Addresses& work, const Handover& start) {
  launch(context, work.length, first_step, work, start);
}

void queue_next_step(const gpu::Context& context, const Addresses& work) {
  launch(context, work.length, next_step, work);
}

}  // namespace sbd::resident
