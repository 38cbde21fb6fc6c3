// The search on a model that is not chemistry. It shows all that a new model must supply.
#include <gtest/gtest.h>

#include <algorithm>
#include <bit>
#include <functional>

#include "sbd/core/bits.h"
#include "search/dense.h"
#include "search/memory_plan.h"
#include "search/target_search.h"

namespace sbd::test {
namespace {

/// <bra|O|ket> between states of spins 1/2, whose bits are the spins that point up.
using Rule = std::function<double(Label, Label)>;

/// sum over bonds (i, j) of coupling(i, j) S_i . S_j.
template <class Coupling>
Rule exchange_rule(int spins, Coupling coupling) {
  return [=](Label bra, Label ket) {
    double element = 0;
    for (int i = 0; i < spins && std::popcount(static_cast<Word>(bra ^ ket)) <= 2; ++i) {
      for (int j = 0; j < i; ++j) {
        const Label bond = Label{1} << i | Label{1} << j;
        const bool opposed = (ket & bond) != 0 && (ket & bond) != bond;
        if (bra == ket) element += coupling(i, j) * (opposed ? -0.25 : 0.25);
        if (opposed && (bra ^ ket) == bond) element += 0.5 * coupling(i, j);
      }
    }
    return element;
  };
}

/// An operator on each sector of `states`, on one CPU rank.
class SpinOperator : public Observable {
 public:
  SpinOperator(const std::vector<std::vector<Label>>& states, Rule rule) : states_(states), rule_(std::move(rule)) {}

  [[nodiscard]] std::unique_ptr<Operator> make_operator(int sector) override {
    return std::make_unique<DenseOperator>(elements(sector, states_[sector]));
  }
  [[nodiscard]] Eigen::MatrixXd elements(int /*sector*/, std::span<const Label> labels) const override {
    Eigen::MatrixXd matrix(labels.size(), labels.size());
    for (Index k = 0; k < matrix.size(); ++k)
      matrix.data()[k] = rule_(labels[k % labels.size()], labels[k / labels.size()]);
    return matrix;
  }

 private:
  const std::vector<std::vector<Label>>& states_;
  Rule rule_;
};

/// A frustrated Heisenberg chain in a magnetic field. A sector is a number of spins that point up.
class SpinChain final : public Model {
 public:
  static constexpr int spins = 8;

  SpinChain(Device& device, double exchange, double field) : device_(device), exchange_(exchange), states_(spins + 1) {
    for (Label state = 0; state < Label{1} << spins; ++state)
      states_[std::popcount(static_cast<Word>(state))].push_back(state);
    const Rule bonds =
        exchange_rule(spins, [=](int i, int j) { return i - j > 2 ? 0 : exchange * (1 + 0.1 * j) / (i - j); });
    hamiltonian_.emplace(states_, [=](Label bra, Label ket) {
      return bonds(bra, ket) - (bra == ket ? field * std::popcount(static_cast<Word>(ket)) : 0);
    });
  }

  [[nodiscard]] const std::vector<std::vector<Label>>& states() const { return states_; }

  [[nodiscard]] int sectors() const override { return spins + 1; }
  [[nodiscard]] std::string name(int sector) const override { return std::to_string(sector) + " up"; }
  [[nodiscard]] Index dimension(int sector) const override { return std::ssize(states_[sector]); }
  [[nodiscard]] Index length(int sector) const override { return dimension(sector); }
  [[nodiscard]] double energy_unit() const override { return exchange_; }
  [[nodiscard]] std::vector<std::optional<Label>> labels(int sector, std::span<const Index> elements) const override {
    std::vector<std::optional<Label>> found;
    for (const Index element : elements) found.emplace_back(states_[sector][element]);
    return found;
  }
  [[nodiscard]] std::unique_ptr<Operator> make_operator(int sector) override {
    return hamiltonian_->make_operator(sector);
  }
  [[nodiscard]] Eigen::MatrixXd elements(int sector, std::span<const Label> labels) const override {
    return hamiltonian_->elements(sector, labels);
  }
  [[nodiscard]] Buffer<double> diagonal(int sector) override {
    return upload(device_, std::span(make_operator(sector)->diagonal(), length(sector)));
  }
  void add(int sector, std::span<const Label> labels, std::span<const double> coefficients,
           double* vector) const override {
    for (std::size_t k = 0; k < labels.size(); ++k) {
      vector[std::ranges::lower_bound(states_[sector], labels[k]) - states_[sector].begin()] += coefficients[k];
    }
  }
  void randomize(int sector, std::uint32_t seed, double* vector) const override {
    for (const Label state : states_[sector]) *vector++ = 2 * scrambled(Word{seed} << spins | state) - 1;
  }

 private:
  Device& device_;
  double exchange_;
  std::vector<std::vector<Label>> states_;
  std::optional<SpinOperator> hamiltonian_;
};

struct ChainBlueprint final : Blueprint {
  [[nodiscard]] Footprint footprint() const override { return {.engine = "dense", .sectors = 9, .vector_length = 70}; }
  bool shrink() override { return false; }
};

class ModelTest : public testing::Test {
 protected:
  [[nodiscard]] SearchTask task(Model& model, bool has_target = false) {
    const SearchRequest request{.roots = 3, .dense_shortcut = false};
    ChainBlueprint blueprint;
    const MemoryRequest memory{.search = request, .dimension = 256, .has_target = has_target, .grid = team.grid()};
    plan = plan_memory(blueprint, memory, {}, {}).plan;
    plan.tolerance = 1e-7 * model.energy_unit();
    return {model, team, request, plan};
  }

  std::shared_ptr<Device> device = borrow_device(cpu_ordinal);
  Team team{*device, serial_communicator(), {1, 1, 1}};
  Plan plan;
  Supervisor silent;
};

TEST_F(ModelTest, TheSearchFollowsAChainThroughItsMagnetizations) {
  std::vector<int> sectors;
  for (const auto& [exchange, field] : {std::pair{1.0, 0.01}, {1.0, 1.5}, {1e-5, 2.5e-5}, {300.0, 1500.0}}) {
    SpinChain chain(*device, exchange, field);
    Vector exact;
    for (const std::vector<Label>& states : chain.states())
      std::ranges::copy(eigenvalues_of(chain.elements(0, states)), std::back_inserter(exact));
    std::ranges::sort(exact);
    const SearchOutcome outcome = find_lowest(task(chain), {}, silent);
    EXPECT_EQ(outcome.stop, Stop::converged);
    for (int root = 0; root < 3; ++root) EXPECT_NEAR(outcome.pairs.at(root).value, exact[root], 1e-11 * exchange);
    sectors.push_back(outcome.pairs[0].sector);
  }
  EXPECT_EQ(sectors.front(), 4);
  EXPECT_EQ(sectors.back(), 8);
  EXPECT_EQ(std::ranges::adjacent_find(sectors, std::greater_equal{}), sectors.end());
}

TEST_F(ModelTest, AnyObservableCanHaveATarget) {
  SpinChain chain(*device, 1, 0);
  const Rule pairs = exchange_rule(SpinChain::spins, [](int /*i*/, int /*j*/) { return 2; });
  SpinOperator total_spin(chain.states(), [&](Label bra, Label ket) { return pairs(bra, ket) + (bra == ket ? 6 : 0); });
  const SearchOutcome outcome =
      find_with_target(task(chain, true), {total_spin, "S^2", 20, {0, 2, 6, 12, 20}, 20}, {}, silent);

  // The highest multiplet has one state in each sector, all with the energy of aligned spins.
  ASSERT_EQ(outcome.pairs.size(), 3);
  for (const Eigenpair& pair : outcome.pairs) {
    EXPECT_NEAR(pair.target.mean, 20, 1e-9);
    EXPECT_NEAR(pair.energy(), chain.elements(0, chain.states()[0])(0, 0), 1e-9);
  }
}

}  // namespace
}  // namespace sbd::test
