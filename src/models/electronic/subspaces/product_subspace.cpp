#include "models/electronic/subspaces/product_subspace.h"

#include <map>

#include "models/electronic/densities/product_densities.h"
#include "models/electronic/factored/factored.h"
#include "models/electronic/subspaces/diagonal.h"
#include "models/electronic/subspaces/spin_exchange.h"
#include "space/products/panel_operator.h"

namespace sbd {
namespace {

class ProductSubspace final : public Subspace {
 public:
  ProductSubspace(const Team& team, const DeviceIntegrals& integrals, const Partition& partition,
                  const ProductDesign& design)
      : team_(team),
        integrals_(integrals),
        partition_(std::make_shared<LocalPartition>(team.device(), partition, team.place())),
        diagonal_(team.device(), integrals, *partition_),
        links_(*partition_) {
    if (design.engine == Engine::direct) {
      terms_.push_back(make_direct(team.device(), integrals, *partition_, links_, design.string_length));
      return;
    }
    const Factors factors{team.device(), integrals, *partition_, links_, design.mixed_precision};
    terms_.push_back(make_same_spin(factors, Spin::alpha, design.storage[0]));
    if (!partition.spin_flip()) terms_.push_back(make_same_spin(factors, Spin::beta, design.storage[1]));
    if (couples_spins(partition.basis())) terms_.push_back(make_opposite_spin(factors));
  }

  [[nodiscard]] const std::vector<Sector>& sectors() const override { return partition_->sectors(); }
  [[nodiscard]] Index dimension(const Sector& sector) const override { return partition_->dimension(sector); }
  [[nodiscard]] std::shared_ptr<const Layout> layout(const Sector& sector) override { return tiles(sector); }

  [[nodiscard]] Buffer<double> diagonal(const Sector& sector) override {
    Buffer<double> diagonal(team_.device(), tiles(sector)->size());
    diagonal_.diagonal(team_.device(), *tiles(sector))(0, diagonal.size(), diagonal.data());
    return diagonal;
  }

  [[nodiscard]] std::unique_ptr<Operator> hamiltonian(const Sector& sector) override {
    return make_hamiltonian(sector, true);
  }
  [[nodiscard]] std::unique_ptr<Operator> spin_square(const Sector& sector) override {
    return make_spin_square(sector, true);
  }
  [[nodiscard]] std::unique_ptr<LeanOperator> lean_hamiltonian(const Sector& sector) override {
    return make_hamiltonian(sector, false);
  }
  [[nodiscard]] std::unique_ptr<LeanOperator> lean_spin_square(const Sector& sector) override {
    return make_spin_square(sector, false);
  }

  void reload_integrals() override {
    diagonal_ = {team_.device(), integrals_, *partition_};
    for (const auto& term : terms_) term->reload();
  }

  [[nodiscard]] DensityMatrices density_matrices(const Sector& sector, const double* vector) override {
    team_.host()->run_together([&] { static_cast<void>(links_[Spin::alpha]); });
    return product_density_matrices(team_, *tiles(sector), links_, buffers_, vector);
  }

 private:
  std::unique_ptr<PanelOperator> make_hamiltonian(const Sector& sector, bool keeps_diagonal) {
    std::vector<Terms*> terms;
    for (const auto& term : terms_) terms.push_back(term.get());
    return std::make_unique<PanelOperator>(team_, *tiles(sector), buffers_,
                                           diagonal_.diagonal(team_.device(), *tiles(sector)), keeps_diagonal, terms);
  }

  std::unique_ptr<PanelOperator> make_spin_square(const Sector& sector, bool keeps_diagonal) {
    if (!spin_exchange_ && couples_spins(partition_->basis()))
      spin_exchange_ = make_spin_exchange(team_.device(), *partition_, links_);
    return std::make_unique<PanelOperator>(team_, *tiles(sector), buffers_,
                                           spin_square_diagonal(team_.device(), *tiles(sector)), keeps_diagonal,
                                           std::vector(spin_exchange_ ? 1 : 0, spin_exchange_.get()));
  }

  const std::shared_ptr<const TileLayout>& tiles(const Sector& sector) {
    std::shared_ptr<const TileLayout>& layout = layouts_[sector];
    if (!layout) layout = std::make_shared<TileLayout>(team_.device(), partition_, sector);
    return layout;
  }

  const Team& team_;
  const DeviceIntegrals& integrals_;
  std::shared_ptr<const LocalPartition> partition_;
  DiagonalFactors diagonal_;
  LocalLinks links_;
  std::vector<std::unique_ptr<Terms>> terms_;
  std::unique_ptr<Terms> spin_exchange_;
  std::map<Sector, std::shared_ptr<const TileLayout>> layouts_;
  PanelBuffers buffers_;
};

}  // namespace

std::unique_ptr<Subspace> make_product_subspace(const Team& team, const DeviceIntegrals& integrals,
                                                const Partition& partition, const ProductDesign& design) {
  return std::make_unique<ProductSubspace>(team, integrals, partition, design);
}

}  // namespace sbd
