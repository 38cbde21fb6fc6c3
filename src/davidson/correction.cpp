#include "davidson/correction.h"

#include "device/kernels.h"

namespace sbd {
namespace {

struct PreconditionResidual {
  Vectors basis;
  const double* images;
  const double* diagonal;
  double energy_unit;
  const double* ritz;
  double* correction;

  SBD_HOST_DEVICE Sums operator()(Index i) const {
    const double theta = ritz[basis.count];
    double residual = 0;
    for (Index j = 0; j < basis.count; ++j) {
      residual += ritz[j] * (images[j * basis.length + i] - theta * basis.data[j * basis.length + i]);
    }
    const double step = preconditioned(residual, diagonal[i], theta, energy_unit);
    correction[i] = step;
    return {residual * residual, residual * step};
  }
};

struct Precondition {
  const double* diagonal;
  double theta;
  double energy_unit;
  double* vector;

  SBD_HOST_DEVICE Sums operator()(Index i) const {
    const double residual = vector[i];
    vector[i] = preconditioned(residual, diagonal[i], theta, energy_unit);
    return {residual * residual, residual * vector[i]};
  }
};

struct Damp {
  const double* diagonal;
  double energy;
  double energy_unit;
  double factor;
  double* vector;
  SBD_HOST_DEVICE void operator()(Index i) const {
    vector[i] *= factor / std::max((diagonal[i] - energy) / energy_unit, 1.0);
  }
};

struct GramSchmidtWeights {
  int count;
  double copy_weight;
  const double* sums;
  double* weights;
  double* pinned_sums;

  SBD_HOST_DEVICE void operator()(Index j) const {
    pinned_sums[j] = sums[j];
    if (j > count) return;
    const double* dots = sums + 2;
    double overlap = 0;
    for (int i = 0; i < count; ++i) overlap += copy_weight * dots[i] * copy_weight * dots[i];
    const double scale = GramSchmidt{copy_weight * dots[count], overlap}.scale();
    weights[j] = j < count ? -scale * copy_weight * dots[j] : scale;
  }
};

struct PassOn {
  const double* from;
  double* to;
  SBD_HOST_DEVICE void operator()(Index i) const { to[i] = from[i]; }
};

}  // namespace

void precondition_residual(Device& device, const Vectors& basis, const double* images, const double* diagonal,
                           double energy_unit, const double* ritz, double* correction, double* sums) {
  add_sums(device, basis.length, PreconditionResidual{basis, images, diagonal, energy_unit, ritz, correction}, sums);
}

void precondition(Device& device, Index length, const double* diagonal, double theta, double energy_unit,
                  double* vector, double* sums) {
  add_sums(device, length, Precondition{diagonal, theta, energy_unit, vector}, sums);
}

void damp(Device& device, Index length, const double* diagonal, double energy, double energy_unit, double factor,
          double* vector) {
  for_each(device, length, Damp{diagonal, energy, energy_unit, factor, vector});
}

void gram_schmidt_weights(Device& device, int count, double copy_weight, const double* sums, double* weights,
                          double* pinned_sums) {
  for_each(device, count + 3, GramSchmidtWeights{count, copy_weight, sums, weights, pinned_sums});
}

void pass_on(Device& device, const double* from, int count, double* to) { for_each(device, count, PassOn{from, to}); }

}  // namespace sbd
