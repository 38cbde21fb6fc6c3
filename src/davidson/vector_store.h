// What Davidson's method asks of its vectors. It never sees their elements, so their place and precision are the
// store's own affair.
#pragma once

#include <Eigen/Core>
#include <functional>
#include <limits>
#include <optional>

#include "davidson/operator.h"

namespace sbd {

struct Residual {
  double norm;
  double gain;       ///< The lowering of the energy that second-order perturbation theory expects.
  double admixture;  ///< The squared norm of the first-order correction, which tells whether that theory holds.
};

/// What Davidson's method expects of the steps to come, so that a store may take them before it is asked.
struct StepForecast {
  double stop_residual;  ///< It may want no step after one with so small a residual.
  Accuracy accuracy;

  /// Any step may be the last, so none is begun early.
  static StepForecast uncertain(Accuracy accuracy) { return {std::numeric_limits<double>::infinity(), accuracy}; }
};

/// Numbered vectors V, and their images W = H V under one operator. Its user writes the start vectors in a way of the
/// store's own. Across ranks, all methods are collective, and give every rank the same numbers.
class VectorStore {
 public:
  virtual ~VectorStore() = default;

  [[nodiscard]] virtual int capacity() const = 0;

  /// The norm of the error that a product in single precision leaves in the image of a unit vector.
  [[nodiscard]] virtual double single_precision_error() const = 0;

  /// That of W_j, which has just been computed with that accuracy.
  [[nodiscard]] virtual double noise_of(int /*j*/, Accuracy accuracy) const {
    return accuracy == Accuracy::fp64 ? 0 : single_precision_error();
  }

  /// The vectors that outlast a refresh, and that may be refreshed.
  [[nodiscard]] virtual int lasting() const { return capacity(); }

  /// Makes V_j orthonormal to those before it. False if it depends on them. V_0 must not be zero.
  virtual bool orthonormalize(int j) = 0;

  /// Measures r = W y - theta V y, and writes its preconditioned correction to V_j. A forecast says that the Ritz pair
  /// is the lowest of `projection`, and the only one that is followed.
  virtual Residual correct(const Eigen::MatrixXd& projection, const Eigen::VectorXd& y, double theta, int j,
                           const std::optional<StepForecast>& forecast) = 0;

  /// Like orthonormalize(), for the correction that has just been written.
  virtual bool keep_correction(int j) { return orthonormalize(j); }

  /// Computes W_j, and returns W_i . V_j for i up to j. The noise of a new image then counts only with its own small
  /// weight in a Ritz vector; in V_i . W_j it would put a floor under the residual.
  virtual Eigen::VectorXd multiply(int j, Accuracy accuracy) = 0;

  /// Tells whether to keep the correction of a root, given its number and its residual.
  using Judge = std::function<bool(int, const Residual&)>;

  /// Corrects the Ritz pairs in the columns of y, and leaves orthonormal vectors for those that the judge wants, from
  /// V_j on. Returns their number. There is room for all.
  virtual int correct_all(const Eigen::MatrixXd& projection, const Eigen::MatrixXd& y, const Eigen::VectorXd& thetas,
                          int j, const std::optional<StepForecast>& forecast, const Judge& judge) {
    int kept = 0;
    for (int root = 0; root < y.cols(); ++root) {
      const Residual residual = correct(projection, y.col(root), thetas[root], j + kept, forecast);
      if (judge(root, residual) && keep_correction(j + kept)) ++kept;
    }
    return kept;
  }

  /// multiply() for so many vectors from V_j on, with the results as the heads of columns.
  virtual Eigen::MatrixXd multiply_all(int j, int count, Accuracy accuracy) {
    Eigen::MatrixXd dots = Eigen::MatrixXd::Zero(j + count, count);
    for (int k = 0; k < count; ++k) dots.col(k).head(j + k + 1) = multiply(j + k, accuracy);
    return dots;
  }

  /// Computes W_j again, in FP64, and returns V_i . W_j for i below `count`.
  virtual Eigen::VectorXd refresh(int j, int count) = 0;

  /// V <- V Q and W <- W Q, for the first vectors.
  virtual void rotate(const Eigen::MatrixXd& q) = 0;
};

/// A store on the devices of a team. It allocates once, for every operator to come.
class ResidentStore : public VectorStore {
 public:
  /// Where the start vector V_j is to be written, just before orthonormalize().
  [[nodiscard]] virtual double* start_vector(int j) const = 0;

  /// This rank's work and traffic in products, over the whole life of the store.
  [[nodiscard]] double multiply_adds() const { return multiply_adds_; }
  [[nodiscard]] Index sent_bytes() const { return sent_bytes_; }

 protected:
  void count(const Operator& hamiltonian, Accuracy accuracy) {
    multiply_adds_ += hamiltonian.multiply_adds();
    sent_bytes_ += hamiltonian.sent_bytes(accuracy);
  }

 private:
  double multiply_adds_ = 0;
  Index sent_bytes_ = 0;
};

}  // namespace sbd
