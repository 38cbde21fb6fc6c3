#include "sbd/solver/spin_penalty.h"

#include "sbd/linalg/kernels.h"
#include "sbd/linalg/vector_operations.h"

namespace sbd {
namespace {

/// With s = <S^2>, a determinant has <(S^2 - target)^2> = (s - target)^2 plus one for each way to exchange two
/// unpaired spins, of which there are at most s^2. Half of that serves for preconditioning.
struct PenalizeDiagonal {
  SpinPenalty penalty;
  const double* energies;
  const double* spins;
  double* out;

  SBD_HOST_DEVICE void operator()(Index i) const {
    const double excess = spins[i] - penalty.target;
    const double value = penalty.squared ? excess * excess + spins[i] * spins[i] / 2 : excess;
    out[i] = energies[i] == padding_diagonal ? padding_diagonal : energies[i] + penalty.strength * value;
  }
};

class PenalizedHamiltonian final : public Operator {
 public:
  PenalizedHamiltonian(Device& device, Subspace& subspace, const Sector& sector, const SpinPenalty& penalty)
      : device_(device),
        penalty_(penalty),
        hamiltonian_(subspace.hamiltonian(sector)),
        spin_square_(subspace.spin_square(sector)),
        diagonal_(device, size()),
        once_(device, size()),
        twice_(device, penalty.squared ? size() : 0) {
    for_each(device, size(),
             PenalizeDiagonal{penalty, hamiltonian_->diagonal(), spin_square_->diagonal(), diagonal_.data()});
  }

  [[nodiscard]] Index size() const override { return hamiltonian_->size(); }
  [[nodiscard]] const double* diagonal() const override { return diagonal_.data(); }

  void apply(const double* x, double* y, Accuracy accuracy) override {
    hamiltonian_->apply(x, y, accuracy);
    const double* term = apply_excess(x, once_.data());
    if (penalty_.squared) term = apply_excess(term, twice_.data());
    scale_and_add(device_, size(), penalty_.strength, term, 1, y);
  }

  [[nodiscard]] double multiply_adds() const override {
    return hamiltonian_->multiply_adds() + spin_products() * spin_square_->multiply_adds();
  }
  [[nodiscard]] Index sent_bytes(Accuracy accuracy) const override {
    return hamiltonian_->sent_bytes(accuracy) + spin_products() * spin_square_->sent_bytes(Accuracy::fp64);
  }

 private:
  [[nodiscard]] int spin_products() const { return penalty_.squared ? 2 : 1; }

  /// y = (S^2 - target) x.
  const double* apply_excess(const double* x, double* y) {
    spin_square_->apply(x, y, Accuracy::fp64);
    scale_and_add(device_, size(), -penalty_.target, x, 1, y);
    return y;
  }

  Device& device_;
  SpinPenalty penalty_;
  std::unique_ptr<Operator> hamiltonian_;
  std::unique_ptr<Operator> spin_square_;
  Buffer<double> diagonal_;
  Buffer<double> once_;
  Buffer<double> twice_;
};

}  // namespace

std::unique_ptr<Operator> penalized_hamiltonian(Device& device, Subspace& subspace, const Sector& sector,
                                                const SpinPenalty& penalty) {
  return std::make_unique<PenalizedHamiltonian>(device, subspace, sector, penalty);
}

}  // namespace sbd
