#include "sbd/linalg/vector_operations.h"

#include <array>

#include "sbd/linalg/kernels.h"

namespace sbd {
namespace {

struct ScaleAndAdd {
  double a;
  const double* x;
  double b;
  double* y;
  SBD_HOST_DEVICE void operator()(Index i) const { y[i] = a * x[i] + b * y[i]; }
};

struct Convert {
  const double* from;
  float* to;
  SBD_HOST_DEVICE void operator()(Index i) const { to[i] = static_cast<float>(from[i]); }
};

/// With `Kept` known, the sums stay in registers. 0 stands for any number.
template <int Kept>
struct Recombine {
  double* vectors;
  Index length;
  int count;
  const double* weights;
  int any_kept;

  SBD_HOST_DEVICE void operator()(Index element) const {
    const int kept = Kept > 0 ? Kept : any_kept;
    std::array<double, (Kept > 0 ? Kept : max_recombined)> sums;
    for (int j = 0; j < kept; ++j) sums[j] = 0;
    for (int i = 0; i < count; ++i) {
      const double value = vectors[i * length + element];
      for (int j = 0; j < kept; ++j) sums[j] += weights[j * count + i] * value;
    }
    for (int j = 0; j < kept; ++j) vectors[j * length + element] = sums[j];
  }
};

}  // namespace

void scale_and_add(Device& device, Index length, double a, const double* x, double b, double* y) {
  for_each(device, length, ScaleAndAdd{a, x, b, y});
}

void convert(Device& device, Index length, const double* from, float* to) {
  for_each(device, length, Convert{from, to});
}

void recombine(Device& device, double* vectors, Index length, int count, const double* weights, int kept) {
  if (kept == 1) return for_each(device, length, Recombine<1>{vectors, length, count, weights, kept});
  if (kept == 2) return for_each(device, length, Recombine<2>{vectors, length, count, weights, kept});
  if (kept == 3) return for_each(device, length, Recombine<3>{vectors, length, count, weights, kept});
  if (kept == 4) return for_each(device, length, Recombine<4>{vectors, length, count, weights, kept});
  for_each(device, length, Recombine<0>{vectors, length, count, weights, kept});
}

}  // namespace sbd
