#include "davidson/lean_kernels.h"

#include "davidson/correction.h"
#include "device/kernels.h"

namespace sbd {
namespace {

struct PreconditionLean {
  LeanVectors vectors;
  const double* weights;
  double theta;
  double energy_unit;
  AnyVector correction;
  Index first;
  const double* diagonal;

  SBD_HOST_DEVICE Sums operator()(Index i) const {
    double residual = 0;
    for (int k = 0; k < vectors.count; ++k) residual += weights[k] * vectors.all[k][first + i];
    const double step = preconditioned(residual, diagonal[i], theta, energy_unit);
    correction.set(first + i, step);
    return {residual * residual, residual * step};
  }
};

/// Up to `Most` sources stay in registers.
template <int Most>
struct CombineLean {
  std::array<AnyVector, Most> sources;
  std::array<AnyVector, Most> targets;
  int source_count;
  int target_count;
  const double* weights;

  SBD_HOST_DEVICE void operator()(Index i) const {
    std::array<double, Most> values{};
    for (int k = 0; k < Most; ++k) {
      if (k < source_count) values[k] = sources[k][i];
    }
    for (int j = 0; j < target_count; ++j) {
      double sum = 0;
      for (int k = 0; k < Most; ++k) {
        if (k < source_count) sum += weights[j * source_count + k] * values[k];
      }
      targets[j].set(i, sum);
    }
  }
};

template <int Most>
void combine_at_most(Device& device, Index length, const LeanVectors& sources, const double* weights,
                     const LeanVectors& targets) {
  CombineLean<Most> kernel{{}, {}, sources.count, targets.count, weights};
  std::copy_n(sources.all.begin(), Most, kernel.sources.begin());
  std::copy_n(targets.all.begin(), Most, kernel.targets.begin());
  for_each(device, length, kernel);
}

}  // namespace

Sums precondition_lean(Device& device, Operator& hamiltonian, const LeanVectors& vectors,
                       std::span<const double> weights, double theta, double energy_unit, AnyVector correction) {
  const Buffer<double> factors = mirror(device, weights);
  const Buffer<double> totals = zeros<double>(device, 2);
  hamiltonian.for_each_diagonal_slab([&](Index first, Index count, const double* diagonal) {
    add_sums(device, count, PreconditionLean{vectors, factors.data(), theta, energy_unit, correction, first, diagonal},
             totals.data());
  });
  const std::vector<double> sums = download(device, totals);
  return {sums[0], sums[1]};
}

void combine_lean(Device& device, Index length, const LeanVectors& sources, std::span<const double> weights,
                  const LeanVectors& targets) {
  constexpr int few = 8;
  const Buffer<double> factors = mirror(device, weights);
  if (sources.count <= few) return combine_at_most<few>(device, length, sources, factors.data(), targets);
  combine_at_most<2 * max_lean_vectors>(device, length, sources, factors.data(), targets);
}

}  // namespace sbd
