#pragma once

#include <memory>
#include <vector>

#include "device/team.h"
#include "search/eigenpair.h"
#include "search/model.h"

namespace sbd {

/// strength (O - target) for an observable O, if the target is its least eigenvalue; else the square of that.
struct Penalty {
  Observable* observable;
  double target;
  double strength;
  bool squared;

  /// States that a weaker penalty has settled. They stay eigenpairs, and all others are orthogonal to them.
  std::vector<Eigenpair> locked{};

  /// The vectors that a penalized operator needs beyond those of H.
  static constexpr int extra_vectors = 5;
};

/// H + penalty, on one sector.
class PenalizedHamiltonian final : public Operator {
 public:
  PenalizedHamiltonian(const Team& team, Model& model, int sector, Penalty penalty);

  [[nodiscard]] Index size() const override { return hamiltonian_->size(); }
  [[nodiscard]] const double* diagonal() const override { return diagonal_.data(); }
  void apply(const double* x, double* y, Accuracy accuracy) override;
  [[nodiscard]] double multiply_adds() const override;
  [[nodiscard]] Index sent_bytes(Accuracy accuracy) const override;

  /// Of a normalized vector. Collective.
  Expectation measure(const double* x);

 private:
  [[nodiscard]] int observable_products() const { return penalty_.squared ? 2 : 1; }
  const double* apply_excess(const double* x, double* y);
  void apply_unlocked(const double* x, double* y, Accuracy accuracy);
  void add_projection(double factor, const Eigenpair& pair, const double* x, double* y);

  const Team& team_;
  Device& device_;
  Penalty penalty_;  // With the locked states of this sector.
  std::unique_ptr<Operator> hamiltonian_;
  std::unique_ptr<Operator> observable_;
  Buffer<double> diagonal_;
  Buffer<double> once_;
  Buffer<double> twice_;
  Buffer<double> unlocked_;
  Buffer<double> overlap_;
};

}  // namespace sbd
