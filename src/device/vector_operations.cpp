#include "device/vector_operations.h"

#include <array>

#include "device/kernels.h"

namespace sbd {
namespace {

struct ScaleAndAdd {
  double a;
  const double* x;
  double b;
  double* y;
  SBD_HOST_DEVICE void operator()(Index i) const { y[i] = a * x[i] + b * y[i]; }
};

struct AddWeighted {
  double a;
  const double* weight;
  const double* x;
  double* y;
  SBD_HOST_DEVICE void operator()(Index i) const { y[i] += a * *weight * x[i]; }
};

struct MultiplyShifted {
  const double* factors;
  double shift;
  AnyVector x;
  AnyVector y;
  SBD_HOST_DEVICE void operator()(Index i) const { y.set(i, (factors[i] - shift) * x[i]); }
};

struct Convert {
  AnyVector from;
  AnyVector to;
  SBD_HOST_DEVICE void operator()(Index i) const { to.set(i, from[i]); }
};

struct TwoDots {
  std::array<AnyVector, 2> first;
  std::array<AnyVector, 2> second;
  SBD_HOST_DEVICE Sums operator()(Index i) const { return {first[0][i] * first[1][i], second[0][i] * second[1][i]}; }
};

constexpr int few_sums = 16;

/// These travel with a kernel's launch, which spares a copy.
using FewWeights = std::array<double, 64>;

/// 0 stands for any number of `Kept` up to `Most`. The sums stay in registers if those are few. Otherwise a GPU
/// reserves memory for them in every thread that it can hold.
template <int Kept, class Weights, int Most = Kept>
struct Recombine {
  std::array<double*, 2> sets;
  Index length;
  int count;
  Weights weights;
  int any_kept;

  SBD_HOST_DEVICE void operator()(Index index) const {
    double* vectors = index < length ? sets[0] : sets[1];
    const Index element = index < length ? index : index - length;
    const int kept = Kept > 0 ? Kept : any_kept;
    const int bound = Most <= few_sums ? Most : kept;
    std::array<double, Most> sums;
    for (int j = 0; j < bound; ++j) sums[j] = 0;
    for (int i = 0; i < count; ++i) {
      const double value = vectors[i * length + element];
      for (int j = 0; j < bound; ++j) sums[j] += j < kept ? weights[j * count + i] * value : 0;
    }
    for (int j = 0; j < bound; ++j) {
      if (j < kept) vectors[j * length + element] = sums[j];
    }
  }
};

}  // namespace

void scale_and_add(Device& device, Index length, double a, const double* x, double b, double* y) {
  for_each(device, length, ScaleAndAdd{a, x, b, y});
}

void add_weighted(Device& device, Index length, double a, const double* weight, const double* x, double* y) {
  for_each(device, length, AddWeighted{a, weight, x, y});
}

void multiply_shifted(Device& device, Index length, const double* factors, double shift, AnyVector x, AnyVector y) {
  for_each(device, length, MultiplyShifted{factors, shift, x, y});
}

void convert(Device& device, Index length, AnyVector from, AnyVector to) {
  for_each(device, length, Convert{from, to});
}

std::vector<double> dots_of(const Team& team, Index length, std::span<const std::array<AnyVector, 2>> pairs) {
  const Index count = std::ssize(pairs);
  const Buffer<double> totals = zeros<double>(team.device(), count + 1);
  for (Index k = 0; k < count; k += 2) {
    add_sums(team.device(), length, TwoDots{pairs[k], pairs[std::min(k + 1, count - 1)]}, totals.data() + k);
  }
  team.sum(totals.data(), count);
  std::vector<double> dots = download(team.device(), totals.data(), count);
  for (double& dot : dots) dot *= team.copy_weight();
  return dots;
}

void recombine(Device& device, std::array<double*, 2> sets, Index length, std::span<const double> weights, int kept,
               double* scratch) {
  const auto count = static_cast<int>(weights.size()) / kept;
  if (kept > 4 && device.gpu() == nullptr) {
    for (double* set : sets) {
      device.block_combine({{weights.data(), kept, count, count},
                            {set, count, length, length},
                            Transpose::no,
                            {set, kept, length, length},
                            true});
    }
    return;
  }
  FewWeights few{};
  if (kept > 4 || weights.size() > few.size()) {
    copy(device, weights.data(), std::ssize(weights), scratch);
    if (kept <= few_sums) {
      return for_each(device, 2 * length, Recombine<0, const double*, few_sums>{sets, length, count, scratch, kept});
    }
    return for_each(device, 2 * length,
                    Recombine<0, const double*, max_recombined>{sets, length, count, scratch, kept});
  }
  std::ranges::copy(weights, few.begin());
  if (kept == 1) return for_each(device, 2 * length, Recombine<1, FewWeights>{sets, length, count, few, kept});
  if (kept == 2) return for_each(device, 2 * length, Recombine<2, FewWeights>{sets, length, count, few, kept});
  if (kept == 3) return for_each(device, 2 * length, Recombine<3, FewWeights>{sets, length, count, few, kept});
  for_each(device, 2 * length, Recombine<4, FewWeights>{sets, length, count, few, kept});
}

}  // namespace sbd
