// Davidson's method on plain matrices, over the library's store and over one that is as plain as can be.
#include "davidson/davidson.h"

#include <gtest/gtest.h>

#include <random>

#include "davidson/device_store.h"
#include "search/dense.h"

namespace sbd::test {
namespace {

class PlainStore final : public VectorStore {
 public:
  PlainStore(Operator& matrix, int capacity)
      : vectors(Eigen::MatrixXd::Zero(matrix.size(), capacity)), images_(vectors), matrix_(matrix) {}

  [[nodiscard]] int capacity() const override { return static_cast<int>(vectors.cols()); }
  [[nodiscard]] double single_precision_error() const override { return 2e-7; }

  bool orthonormalize(int j) override {
    const double before = vectors.col(j).norm();
    for (int i = 0; i < 2 * j; ++i) vectors.col(j) -= vectors.col(i % j).dot(vectors.col(j)) * vectors.col(i % j);
    const double after = vectors.col(j).norm();
    vectors.col(j) /= after;
    return after > 1e-10 * before;
  }

  Residual correct(const Eigen::MatrixXd& /*projection*/, const Eigen::VectorXd& y, double theta, int j,
                   const std::optional<StepForecast>& /*forecast*/) override {
    const Eigen::VectorXd r = (images_ - theta * vectors).leftCols(y.size()).lazyProduct(y);
    for (Index i = 0; i < r.size(); ++i) vectors(i, j) = r[i] / std::max(std::abs(matrix_.diagonal()[i] - theta), 0.02);
    return {r.norm(), r.dot(vectors.col(j)), vectors.col(j).squaredNorm()};
  }

  Eigen::VectorXd multiply(int j, Accuracy accuracy) override {
    matrix_.apply(&vectors(0, j), &images_(0, j), accuracy);
    return images_.leftCols(j + 1).transpose().lazyProduct(vectors.col(j));
  }

  Eigen::VectorXd refresh(int j, int count) override {
    matrix_.apply(&vectors(0, j), &images_(0, j), Accuracy::fp64);
    return vectors.leftCols(count).transpose().lazyProduct(images_.col(j));
  }

  void rotate(const Eigen::MatrixXd& q) override {
    for (Eigen::MatrixXd* set : {&vectors, &images_})
      set->leftCols(q.cols()) = set->leftCols(q.rows()).lazyProduct(q).eval();
  }

  Eigen::MatrixXd vectors;

 private:
  Eigen::MatrixXd images_;
  Operator& matrix_;
};

/// A rising diagonal, and random elements of size `coupling` beside it.
Eigen::MatrixXd random_matrix(Index size, double coupling, int seed) {
  std::mt19937 random(seed);
  Eigen::MatrixXd matrix(size, size);
  for (Index i = 0; i < size; ++i) {
    matrix(i, i) = 0.2 * static_cast<double>(i);
    for (Index j = 0; j < i; ++j) matrix(i, j) = matrix(j, i) = std::normal_distribution(0.0, coupling)(random);
  }
  return matrix;
}

struct Outcome {
  std::vector<Davidson::Root> roots;
  std::vector<double> true_residuals;
  Index products;
  bool stalled;
};

/// The parameter is whether the store is the plain one.
class DavidsonTest : public testing::TestWithParam<bool> {
 protected:
  /// From random vectors near the first unit vectors. It is cut short after `most_steps`.
  [[nodiscard]] Outcome run(const Eigen::MatrixXd& matrix, int capacity, int most_steps = 10'000) const {
    DenseOperator dense(matrix);
    const std::shared_ptr<Device> device = borrow_device(cpu_ordinal);
    const Team team(*device, serial_communicator(), {1, 1, 1});
    DeviceStore on_device(team, dense.size(), capacity, false, goal.energy_unit);
    on_device.reset(dense);
    PlainStore plain(dense, capacity);
    const auto vector = [&](int j) {
      return Eigen::VectorXd::Map(GetParam() ? &plain.vectors(0, j) : on_device.vector(j), dense.size());
    };

    SearchSpace space(GetParam() ? static_cast<VectorStore&>(plain) : on_device);
    const Eigen::MatrixXd noise = random_matrix(dense.size(), 0.01, 99);
    for (int j = 0; j < goal.block; ++j) {
      vector(j) = noise.col(j);
      vector(j)[j] = 1;
      space.append();
    }
    Davidson davidson(space, goal);
    for (davidson.examine(); !davidson.finished() && most_steps-- > 0; davidson.examine()) davidson.advance();
    if (!davidson.finished()) davidson.cut_short();

    Outcome outcome{davidson.roots(), {}, space.products(), davidson.stalled()};
    for (int root = 0; root < std::ssize(outcome.roots); ++root) {
      Eigen::VectorXd x = Eigen::VectorXd::Zero(dense.size());
      const Eigen::VectorXd weights = davidson.weights(root);
      for (int j = 0; j < weights.size(); ++j) x += weights[j] * vector(j);
      outcome.true_residuals.push_back((matrix.lazyProduct(x) - outcome.roots[root].value * x).norm());
    }
    return outcome;
  }

  void expect_lowest(const Eigen::MatrixXd& matrix, int capacity) const {
    const Outcome outcome = run(matrix, capacity);
    const Vector exact = eigenvalues_of(matrix);
    EXPECT_FALSE(outcome.stalled);
    for (int root = 0; root < goal.roots; ++root) {
      EXPECT_NEAR(outcome.roots.at(root).value, exact[root], 1e-11) << root;
      EXPECT_LE(outcome.true_residuals[root], 1.01 * goal.tolerance) << root;
    }
  }

  Davidson::Goal goal{1e-8, 1, 1, 1, Accuracy::fp64, Davidson::usual_overlap, {}};
};

INSTANTIATE_TEST_SUITE_P(, DavidsonTest, testing::Bool(),
                         [](const auto& info) { return info.param ? "plain" : "device"; });

TEST_P(DavidsonTest, FindsTheLowestEigenvaluesInAnyRoom) {
  for (int seed = 1; seed <= 2; ++seed) {
    for (const int roots : {1, 3}) {
      goal.roots = goal.block = roots;
      for (const int capacity : {3 * roots, 3 * roots + 9})
        expect_lowest(random_matrix(50, 0.05 * seed, seed), capacity);
    }
  }
}

TEST_P(DavidsonTest, FindsBothMembersOfADegeneratePair) {
  const Eigen::MatrixXd half = random_matrix(20, 0.1, 1);
  Eigen::MatrixXd matrix = Eigen::MatrixXd::Zero(40, 40);
  for (Index i = 0; i < 40; ++i) {
    for (Index j = i % 2; j < 40; j += 2) matrix(i, j) = half(i / 2, j / 2);
  }
  goal.roots = goal.block = 2;
  expect_lowest(matrix, 12);
}

TEST_P(DavidsonTest, SurvivesDiagonalAndTinyMatrices) {
  expect_lowest(Eigen::VectorXd::LinSpaced(10, 0, 1).asDiagonal(), 6);
  for (const Index size : {1, 2, 3}) expect_lowest(random_matrix(size, 1, 1), 6);
}

TEST_P(DavidsonTest, EndsWithExactProductsAfterInexactOnes) {
  goal.accuracy = Accuracy::single;
  goal.tolerance = 1e-10;
  expect_lowest(random_matrix(50, 0.1, 1), 8);
  const Outcome early = run(random_matrix(50, 0.1, 1), 8, 4);
  EXPECT_EQ(early.roots[0].noise, 0);
  EXPECT_NEAR(early.roots[0].residual, early.true_residuals[0], 1e-13);
}

TEST_P(DavidsonTest, StallsAtAToleranceBeyondRounding) {
  goal.tolerance = 1e-30;
  const Eigen::MatrixXd matrix = random_matrix(30, 0.1, 1);
  const Outcome outcome = run(matrix, 8);
  EXPECT_TRUE(outcome.stalled);
  EXPECT_NEAR(outcome.roots[0].value, eigenvalues_of(matrix)[0], 1e-12);
}

TEST_P(DavidsonTest, DismissesARootOnlyIfARivalIsLower) {
  const Eigen::MatrixXd matrix = random_matrix(50, 0.1, 1);
  const double lowest = eigenvalues_of(matrix)[0];
  goal.rivals = {lowest + 1e-3};
  const Outcome wins = run(matrix, 8);
  EXPECT_TRUE(wins.roots[0].wanted);
  EXPECT_NEAR(wins.roots[0].value, lowest, 1e-11);
  goal.rivals = {lowest - 1};
  const Outcome loses = run(matrix, 8);
  EXPECT_TRUE(loses.roots[0].dismissed);
  EXPECT_LT(2 * loses.products, wins.products);
}

}  // namespace
}  // namespace sbd::test
