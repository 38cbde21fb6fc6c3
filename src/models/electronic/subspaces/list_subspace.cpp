#include "models/electronic/subspaces/list_subspace.h"

#include <map>
#include <optional>

#include "device/kernels.h"
#include "models/electronic/densities/fringe_densities.h"
#include "sbd/core/phase.h"
#include "space/products/tile_layout.h"

namespace sbd {
namespace {

/// Where the determinants of a shard's core lie in a vector of the core's product space.
struct Embedding {
  ShardView shard;
  std::array<const int*, 2> core_strings;
  TileView tiles;

  SBD_HOST_DEVICE Index operator()(Index element) const {
    return tiles.locate({core_strings[0][shard[element].alpha], core_strings[1][shard[element].beta]}).element;
  }
};

struct Scatter {
  Embedding embedding;
  const double* listed;
  double* product;
  SBD_HOST_DEVICE void operator()(Index element) const { product[embedding(element)] = listed[element]; }
};

struct Gather {
  Embedding embedding;
  const double* product;
  double* listed;
  SBD_HOST_DEVICE void operator()(Index element) const { listed[element] += product[embedding(element)]; }
};

struct AddFringeDiagonal {
  const double* diagonal;
  const double* x;
  double* y;
  SBD_HOST_DEVICE void operator()(Index k) const { y[k] += diagonal[k] * x[k]; }
};

struct FringeDiagonal {
  ShardView shard;
  std::array<StringTable, 2> strings;
  IntegralsView integrals;
  bool of_spin_square;
  double* diagonal;

  SBD_HOST_DEVICE void operator()(Index k) const {
    const StringView alpha = strings[0][shard.fringe()[k].alpha];
    const StringView beta = strings[1][shard.fringe()[k].beta];
    diagonal[shard.core_size + k] =
        of_spin_square ? spin_square_element(alpha, beta, alpha, beta) : integrals.diagonal(alpha, beta);
  }
};

template <class Tensors>
void add_each(const Tensors& terms, Tensors& sums) {
  for (std::size_t k = 0; k < sums.size(); ++k) {
    std::transform(sums[k].begin(), sums[k].end(), terms[k].begin(), sums[k].begin(), std::plus<>());
  }
}

/// What the operators of one sector share. Either part may be absent.
struct SectorTables {
  Sector sector;
  Embedding embedding{};
  Buffer<double> source;  ///< Of the core's product space. It stays zero outside the list.
  Buffer<double> image;
  std::optional<Fringe> fringe;
};

class ListOperator final : public Operator {
 public:
  ListOperator(const Team& team, std::shared_ptr<const SectorTables> tables_of, Buffer<double> diagonal,
               std::unique_ptr<Operator> core, std::unique_ptr<FringeTerms> fringe)
      : team_(team),
        tables_(std::move(tables_of)),
        diagonal_(std::move(diagonal)),
        core_(std::move(core)),
        fringe_(std::move(fringe)) {}

  [[nodiscard]] Index size() const override { return diagonal_.size(); }
  [[nodiscard]] const double* diagonal() const override { return diagonal_.data(); }

  void apply(const double* x, double* y, Accuracy accuracy) override {
    Device& device = team_.device();
    const Embedding& embedding = tables_->embedding;
    const Index core_size = embedding.shard.core_size;
    zero(device, y, size());
    if (fringe_) {
      fringe_->add(x, y);
      team_.sum_shares(y, size());
      for_each(device, size() - core_size, AddFringeDiagonal{diagonal() + core_size, x + core_size, y + core_size});
    }
    if (!core_) return;
    for_each(device, core_size, Scatter{embedding, x, tables_->source.data()});
    core_->apply(tables_->source.data(), tables_->image.data(), accuracy);
    for_each(device, core_size, Gather{embedding, tables_->image.data(), y});
  }

  [[nodiscard]] double multiply_adds() const override {
    return (core_ ? core_->multiply_adds() : 0) + (fringe_ ? fringe_->multiply_adds() : 0);
  }

  [[nodiscard]] Index sent_bytes(Accuracy accuracy) const override {
    return (core_ ? core_->sent_bytes(accuracy) : 0) + (fringe_ ? fringe_->sent_bytes() : 0);
  }

 private:
  const Team& team_;
  std::shared_ptr<const SectorTables> tables_;
  Buffer<double> diagonal_;
  std::unique_ptr<Operator> core_;
  std::unique_ptr<FringeTerms> fringe_;
};

class ListSubspace final : public Subspace {
 public:
  ListSubspace(const Team& team, const DeviceIntegrals& integrals, std::shared_ptr<const ListPartition> partition,
               OwnedDeterminants owned, std::unique_ptr<Subspace> core, Index store_bytes)
      : team_(team),
        device_(team.device()),
        integrals_(integrals),
        partition_(std::move(partition)),
        owned_(std::make_shared<OwnedDeterminants>(std::move(owned))),
        core_(std::move(core)),
        store_bytes_(store_bytes) {
    const Basis& basis = partition_->basis();
    const bool any_fringe = std::any_of(sectors().begin(), sectors().end(),
                                        [&](const Sector& sector) { return partition_->whole(sector).fringe > 0; });
    for (int side = 0; side < 2; ++side) {
      const auto spin = static_cast<Spin>(side);
      core_strings_[side] = mirror(device_, partition_->core_strings(spin));
      if (!any_fringe) continue;
      words_[side] = mirror(device_, basis.strings(spin).words());
      strings_.strings[side] = {words_[side].data(), words_for(basis.orbitals())};
      if (spin == Spin::alpha || basis.alpha() != basis.beta())
        links_.emplace_back(device_, basis.strings(spin), strings_.strings[side]);
      strings_.links[side] = links_.back().view();
    }
  }

  [[nodiscard]] const std::vector<Sector>& sectors() const override { return partition_->sectors(); }
  [[nodiscard]] Index dimension(const Sector& sector) const override { return partition_->whole(sector).size(); }
  [[nodiscard]] std::shared_ptr<const Layout> layout(const Sector& sector) override { return listed(sector); }

  [[nodiscard]] Buffer<double> diagonal(const Sector& sector) override {
    const Buffer<double> of_core = has_core(sector) ? core_->diagonal(sector) : Buffer<double>();
    return diagonal(sector, of_core.data(), false);
  }

  [[nodiscard]] std::unique_ptr<Operator> hamiltonian(const Sector& sector) override {
    const std::optional<Fringe>& fringe = tables_of(sector).fringe;
    return join(has_core(sector) ? core_->hamiltonian(sector) : nullptr,
                fringe ? make_fringe_hamiltonian(*fringe, integrals_.view(), store_bytes_) : nullptr, false);
  }

  [[nodiscard]] std::unique_ptr<Operator> spin_square(const Sector& sector) override {
    const std::optional<Fringe>& fringe = tables_of(sector).fringe;
    return join(has_core(sector) ? core_->spin_square(sector) : nullptr,
                fringe ? make_fringe_spin_exchange(*fringe) : nullptr, true);
  }

  void reload_integrals() override {
    if (core_) core_->reload_integrals();  // The fringe's elements belong to its operators.
  }

  [[nodiscard]] DensityMatrices density_matrices(const Sector& sector, const double* vector) override {
    team_.host()->run_together([&] { tables_of(sector); });
    const SectorTables& space = *tables_;
    if (!has_core(sector)) return fringe_density_matrices(*space.fringe, vector);
    for_each(device_, space.embedding.shard.core_size, Scatter{space.embedding, vector, space.source.data()});
    DensityMatrices matrices = core_->density_matrices(sector, space.source.data());
    if (!space.fringe) return matrices;
    const DensityMatrices rest = fringe_density_matrices(*space.fringe, vector);
    add_each(rest.one, matrices.one);
    add_each(rest.two, matrices.two);
    return matrices;
  }

 private:
  [[nodiscard]] bool has_core(const Sector& sector) const { return partition_->whole(sector).core > 0; }

  const std::shared_ptr<const ListLayout>& listed(const Sector& sector) {
    std::shared_ptr<const ListLayout>& layout = layouts_[sector];
    const int owner = team_.host()->rank() % partition_->owners();
    if (!layout) layout = std::make_shared<ListLayout>(partition_, owned_, sector, owner);
    return layout;
  }

  Embedding embedding(const Sector& sector) {
    return {listed(sector)->view(),
            {core_strings_[0].data(), core_strings_[1].data()},
            has_core(sector) ? dynamic_cast<const TileLayout&>(*core_->layout(sector)).view() : TileView{}};
  }

  /// Only that of the latest sector is kept.
  const SectorTables& tables_of(const Sector& sector) {
    if (tables_ && tables_->sector == sector) return *tables_;
    tables_.reset();
    auto made = std::make_shared<SectorTables>();
    made->sector = sector;
    made->embedding = embedding(sector);
    if (has_core(sector)) {
      made->source = zeros<double>(device_, core_->layout(sector)->size());
      made->image = {device_, made->source.size()};
    }
    if (partition_->whole(sector).fringe > 0) made->fringe.emplace(team_, *listed(sector), strings_);
    tables_ = std::move(made);
    return *tables_;
  }

  Buffer<double> diagonal(const Sector& sector, const double* of_core, bool of_spin_square) {
    const Phase phase("diagonal");
    const ShardView shard = listed(sector)->view();
    Buffer<double> diagonal = zeros<double>(device_, listed(sector)->size());
    for_each(device_, shard.core_size, Gather{embedding(sector), of_core, diagonal.data()});
    for_each(device_, shard.fringe_size,
             FringeDiagonal{shard, strings_.strings, integrals_.view(), of_spin_square, diagonal.data()});
    return diagonal;
  }

  /// The operator of the latest sector that has these parts.
  std::unique_ptr<Operator> join(std::unique_ptr<Operator> core, std::unique_ptr<FringeTerms> fringe,
                                 bool of_spin_square) {
    Buffer<double> joint = diagonal(tables_->sector, core ? core->diagonal() : nullptr, of_spin_square);
    return std::make_unique<ListOperator>(team_, tables_, std::move(joint), std::move(core), std::move(fringe));
  }

  const Team& team_;
  Device& device_;
  const DeviceIntegrals& integrals_;
  std::shared_ptr<const ListPartition> partition_;
  std::shared_ptr<const OwnedDeterminants> owned_;
  std::unique_ptr<Subspace> core_;
  Index store_bytes_;
  std::array<Buffer<int>, 2> core_strings_;
  std::array<Buffer<Word>, 2> words_;
  std::vector<StringLinks> links_;
  ListStrings strings_{};
  std::map<Sector, std::shared_ptr<const ListLayout>> layouts_;
  std::shared_ptr<const SectorTables> tables_;
};

}  // namespace

std::unique_ptr<Subspace> make_list_subspace(const Team& team, const DeviceIntegrals& integrals,
                                             std::shared_ptr<const ListPartition> partition,
                                             std::unique_ptr<Subspace> core, Index store_bytes) {
  OwnedDeterminants owned = partition->deal(team);
  std::unique_ptr<Subspace> subspace;
  team.host()->run_together([&] {
    subspace = std::make_unique<ListSubspace>(team, integrals, std::move(partition), std::move(owned), std::move(core),
                                              store_bytes);
  });
  return subspace;
}

}  // namespace sbd
