// What the search for the lowest states asks of a Hamiltonian.
#pragma once

#include <Eigen/Core>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "davidson/operator.h"
#include "device/buffer.h"

namespace sbd {

/// A model's number for a basis function of a sector: the same on every rank, and from 0 to 2^53.
using Label = Index;

/// A real symmetric operator that mixes none of a model's sectors, which are numbered from 0.
class Observable {
 public:
  virtual ~Observable() = default;

  /// It does not communicate, and its result must not outlive this.
  [[nodiscard]] virtual std::unique_ptr<Operator> make_operator(int sector) = 0;

  /// The matrix between a few basis functions, of whichever ranks. Several threads call it at once.
  [[nodiscard]] virtual Eigen::MatrixXd elements(int sector, std::span<const Label> labels) const = 0;
};

/// A Hamiltonian in an orthonormal basis that is cut into sectors and spread over a team. As an observable it is H,
/// without any constant. Vectors are this rank's parts, in the device's memory, and no method communicates.
class Model : public Observable {
 public:
  /// None is empty.
  [[nodiscard]] virtual int sectors() const = 0;
  [[nodiscard]] virtual std::string name(int sector) const = 0;

  /// The basis functions over all ranks, and the elements of a vector here. Some may be padding, and stay zero.
  [[nodiscard]] virtual Index dimension(int sector) const = 0;
  [[nodiscard]] virtual Index length(int sector) const = 0;

  /// The size of the off-diagonal part of H. All margins of the search are multiples of it.
  [[nodiscard]] virtual double energy_unit() const = 0;

  /// Like make_operator(), for a model whose Footprint takes lean vectors.
  [[nodiscard]] virtual std::unique_ptr<LeanOperator> make_lean_operator(int /*sector*/) { return nullptr; }

  /// That of make_operator(), at less cost.
  [[nodiscard]] virtual Buffer<double> diagonal(int sector) = 0;

  /// The basis function of each of a few elements, or nothing for padding.
  [[nodiscard]] virtual std::vector<std::optional<Label>> labels(int sector, std::span<const Index> elements) const = 0;

  /// Adds to the vector those of the basis functions that this rank holds, times their coefficients.
  virtual void add(int sector, std::span<const Label> labels, std::span<const double> coefficients,
                   double* vector) const = 0;

  /// Overwrites the vector with numbers from -1 to 1 that depend only on the seed and on the basis functions.
  virtual void randomize(int sector, std::uint32_t seed, double* vector) const = 0;
};

}  // namespace sbd
