#include "search/penalty.h"

#include "device/kernels.h"
#include "device/vector_operations.h"

namespace sbd {
namespace {

/// With m = <O>, a basis function has <(O - target)^2> = (m - target)^2 plus its variance. That is at most m^2 for the
/// square of a spin, and half of it serves for preconditioning.
struct PenalizeDiagonal {
  double target;
  double strength;
  bool squared;
  const double* energies;
  const double* means;
  double* out;

  SBD_HOST_DEVICE void operator()(Index i) const {
    const double excess = means[i] - target;
    const double value = squared ? excess * excess + means[i] * means[i] / 2 : excess;
    out[i] = energies[i] == padding_diagonal ? padding_diagonal : energies[i] + strength * value;
  }
};

}  // namespace

PenalizedHamiltonian::PenalizedHamiltonian(const Team& team, Model& model, int sector, Penalty penalty)
    : team_(team),
      device_(team.device()),
      penalty_(std::move(penalty)),
      hamiltonian_(model.make_operator(sector)),
      observable_(penalty_.observable->make_operator(sector)),
      diagonal_(device_, size()),
      once_(device_, size()),
      twice_(device_, penalty_.squared ? size() : 0),
      overlap_(device_, 1) {
  for_each(device_, size(),
           PenalizeDiagonal{penalty_.target, penalty_.strength, penalty_.squared, hamiltonian_->diagonal(),
                            observable_->diagonal(), diagonal_.data()});
  std::erase_if(penalty_.locked, [&](const Eigenpair& pair) { return pair.sector != sector; });
  if (!penalty_.locked.empty()) unlocked_ = {device_, size()};
}

// y = Q A Q x + sum_j value_j v_j (v_j . x), where Q projects the locked vectors v_j out.
void PenalizedHamiltonian::apply(const double* x, double* y, Accuracy accuracy) {
  if (penalty_.locked.empty()) return apply_unlocked(x, y, accuracy);
  copy(device_, x, size(), unlocked_.data());
  for (const Eigenpair& pair : penalty_.locked) add_projection(-1, pair, x, unlocked_.data());
  apply_unlocked(unlocked_.data(), y, accuracy);
  for (const Eigenpair& pair : penalty_.locked) {
    add_projection(-1, pair, y, y);
    add_projection(pair.value, pair, x, y);
  }
}

void PenalizedHamiltonian::apply_unlocked(const double* x, double* y, Accuracy accuracy) {
  hamiltonian_->apply(x, y, accuracy);
  const double* term = apply_excess(x, once_.data());
  if (penalty_.squared) term = apply_excess(term, twice_.data());
  scale_and_add(device_, size(), penalty_.strength, term, 1, y);
}

// y = (O - target) x.
const double* PenalizedHamiltonian::apply_excess(const double* x, double* y) {
  observable_->apply(x, y, Accuracy::fp64);
  scale_and_add(device_, size(), -penalty_.target, x, 1, y);
  return y;
}

// y += factor v (v . x).
void PenalizedHamiltonian::add_projection(double factor, const Eigenpair& pair, const double* x, double* y) {
  device_.dots({pair.vector->data(), size(), 1}, x, overlap_.data());
  team_.sum(overlap_.data(), 1);
  add_weighted(device_, size(), factor * team_.copy_weight(), overlap_.data(), pair.vector->data(), y);
}

Expectation PenalizedHamiltonian::measure(const double* x) {
  const double* excess = apply_excess(x, once_.data());
  const double mean = team_.dot(x, excess, size());
  const double square = team_.dot(excess, excess, size());
  return {penalty_.target + mean, square - mean * mean, penalty_.strength * (penalty_.squared ? square : mean)};
}

double PenalizedHamiltonian::multiply_adds() const {
  return hamiltonian_->multiply_adds() + observable_products() * observable_->multiply_adds();
}

Index PenalizedHamiltonian::sent_bytes(Accuracy accuracy) const {
  return hamiltonian_->sent_bytes(accuracy) + observable_products() * observable_->sent_bytes(Accuracy::fp64);
}

}  // namespace sbd
