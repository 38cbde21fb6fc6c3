// Counts bytes and work for a product basis, and chooses its panels and tables from those counts.
#include <algorithm>
#include <cmath>
#include <numeric>
#include <optional>

#include "device/tuning.h"
#include "models/electronic/direct/excitation_list.h"
#include "models/electronic/subspaces/product_subspace.h"
#include "models/electronic/subspaces/same_spin_estimate.h"
#include "models/electronic/subspaces/shares.h"
#include "space/products/panel_exchange.h"

namespace sbd {
namespace {

constexpr std::array panel_counts = {1, 2, 3, 4, 5, 6, 8, 12, 16, 24, 32, 48, 64};

/// What a blueprint can trade for memory.
struct Shape {
  PanelCounts panels;
  std::array<Storage, 2> storage;
};

class ProductBlueprint final : public SubspaceBlueprint {
 public:
  ProductBlueprint(const Basis& basis, const SubspaceRequest& request)
      : request_(request), partition_(basis, request.symmetry, request.grid, {}) {
    connectivity_[0] = sample_connectivity(partition_.alpha());
    connectivity_[1] = partition_.spin_flip() ? connectivity_[0] : sample_connectivity(partition_.beta());
    design_.engine = request.engine == Engine::automatic ? faster_engine() : request.engine;
    design_.mixed_precision = request.mixed_precision && !direct();
    const double sector_size = shares().largest(1, 1);
    for (const Spin spin : {Spin::alpha, Spin::beta}) {
      same_spin_.emplace_back(partition_, request, spin, of(connectivity_, spin));
      design_.storage[static_cast<std::size_t>(spin)] = direct() ? Storage::sparse : same_spin_.back().fastest();
    }

    // On a line of ranks one panel would be the whole vector. On a plane, a second one lets transfers overlap kernels.
    const Grid& grid = request.grid;
    const auto worthwhile = [&](int count) {
      return static_cast<int>(
          std::min<double>(count, std::ceil(sector_size / static_cast<double>(tuning::small_panel))));
    };
    if (grid.alpha == 1) panels_.rows = worthwhile(grid.beta);
    if (grid.alpha > 1) panels_.columns = worthwhile(grid.beta == 1 ? grid.alpha : request.on_gpu ? 2 : 1);
  }

  [[nodiscard]] Footprint footprint() const override {
    const Grid& grid = request_.grid;
    Footprint footprint{.engine = direct() ? "direct" : "factored",
                        .mixed_precision = design_.mixed_precision,
                        .sectors = static_cast<int>(partition_.sectors().size()),
                        .panels = panels_.rows * panels_.columns};
    for (const Sector& sector : partition_.sectors()) {
      double length = shares().elements(sector, grid.alpha, grid.beta);
      if (sector.flip != 0) {  // A triangle, with the tiles on its edge.
        const int finer = std::min(grid.alpha, grid.beta);
        const double edge = shares().sum([&](int irrep) { return shares().strings(Spin::alpha, irrep, finer); });
        length = std::min(length, (length + tile_width * edge) / 2);
      }
      footprint.vector_length = std::max(footprint.vector_length, static_cast<Index>(length));
    }
    footprint.panel_bytes = static_cast<Index>(panel_bytes(shape()));
    footprint.largest_panel_bytes =
        static_cast<Index>(number_bytes * std::max(source_size(panels_.rows), target_size(panels_.columns)));
    footprint.table_bytes = static_cast<Index>(table_bytes(footprint.vector_length));
    footprint.traffic_bytes =
        static_cast<Index>(traffic_bytes(panels_)) + allreduce_traffic(footprint.vector_length, grid.tasks);
    footprint.multiply_adds = opposite_spin_work() + same_spin_[0].multiply_adds(design_.storage[0]) +
                              same_spin_[1].multiply_adds(design_.storage[1]);
    footprint.cost = cost(shape());
    footprint.takes_lean_vectors = grid.tasks == 1;
    footprint.host_bytes = request_.on_gpu ? static_cast<Index>(link_bytes()) : 0;  // They are built on the host.
    return footprint;
  }

  /// Takes the fastest shape that saves a tenth of the panels' memory.
  bool shrink() override {
    const double most_bytes = bytes(shape()) - 0.1 * panel_bytes(shape());
    std::optional<Shape> best;
    double best_cost = HUGE_VAL;
    for (const std::array<Storage, 2>& storage : storage_choices()) {
      for (const int rows : panel_counts) {
        for (const int columns : panel_counts) {
          const Shape next{{rows, columns}, storage};
          if (bytes(next) >= most_bytes || cost(next) >= best_cost) continue;
          best = next;
          best_cost = cost(next);
        }
      }
    }
    if (!best) return false;
    panels_ = best->panels;
    design_.storage = best->storage;
    return true;
  }

  [[nodiscard]] std::unique_ptr<Subspace> build(const Team& team, const DeviceIntegrals& integrals) const override {
    std::unique_ptr<Subspace> subspace;
    team.host()->run_together([&] {
      subspace = make_product_subspace(team, integrals,
                                       panels_.rows * panels_.columns == 1
                                           ? partition_
                                           : Partition{partition_.basis(), request_.symmetry, request_.grid, panels_},
                                       design_);
    });
    return subspace;
  }

 private:
  template <class T>
  static const T& of(const std::array<T, 2>& pair, Spin spin) {
    return pair[static_cast<std::size_t>(spin)];
  }
  [[nodiscard]] Shares shares() const { return Shares(partition_); }

  [[nodiscard]] bool direct() const { return design_.engine == Engine::direct; }

  [[nodiscard]] Shape shape() const { return {panels_, design_.storage}; }

  [[nodiscard]] std::vector<std::array<Storage, 2>> storage_choices() const {
    if (direct()) return {design_.storage};
    constexpr std::array all{Storage::dense, Storage::sparse, Storage::families};
    std::vector<std::array<Storage, 2>> choices;
    for (const Storage alpha : all) {
      for (const Storage beta : all) {
        const bool is_new = !partition_.spin_flip() || alpha == beta;
        if (is_new && same_spin_[0].allows(alpha) && same_spin_[1].allows(beta)) choices.push_back({alpha, beta});
      }
    }
    return choices;
  }

  [[nodiscard]] bool takes_columns(const Shape& shape) const {
    return shape.storage[0] == Storage::families && gathers_columns(request_.grid, shape.panels);
  }

  /// That cut the Hamiltonian of one spin.
  [[nodiscard]] int panels_of(const Shape& shape, int side) const {
    return side == 1 ? shape.panels.columns : takes_columns(shape) ? 1 : shape.panels.rows;
  }

  [[nodiscard]] double bytes(const Shape& shape) const { return panel_bytes(shape) + same_spin_bytes(shape); }

  /// Compares the work per determinant. The factored product's is far cheaper, but it spends some on every string, even
  /// one without links.
  [[nodiscard]] Engine faster_engine() const {
    const auto& [alpha, beta] = connectivity_;
    const double electrons = partition_.basis().alpha().electrons() + partition_.basis().beta().electrons();
    const double same_spin = alpha.same_spin + beta.same_spin - 2;
    const double direct_work = alpha.links * beta.links + (alpha.links + beta.links) * electrons / 2 + same_spin;
    const double factored_work = (alpha.links + 1) * (beta.links + electrons / 2) + same_spin;
    return tuning::direct_cost * direct_work < factored_work ? Engine::direct : Engine::factored;
  }

  [[nodiscard]] int parts(Spin spin) const { return ranks_along(request_.grid, spin); }
  [[nodiscard]] double local_strings(Spin spin) const {
    return static_cast<double>(partition_.basis().strings(spin).size()) / parts(spin);
  }

  /// The fraction of a panel that other ranks own, when `owners` ranks lie along it. A mirrored tile is owned as if the
  /// grid were transposed, which leaves some ranks none if its sides have a common factor and no skew.
  [[nodiscard]] double remote(int owners) const {
    const double direct = 1.0 / owners;
    const Grid& grid = request_.grid;
    const bool in_step = std::gcd(grid.alpha, grid.beta) > 1 && beta_skew(grid, partition_.spin_flip()) == 0;
    const double mirrored = in_step ? 0 : 1.0 / (grid.alpha * grid.beta);
    return 1 - (partition_.spin_flip() ? (direct + mirrored) / 2 : direct);
  }

  [[nodiscard]] double source_size(int panels) const { return shares().largest(parts(Spin::alpha) * panels, 1); }
  [[nodiscard]] double target_size(int panels) const { return shares().largest(1, parts(Spin::beta) * panels); }

  /// A panel, and its remote tiles once as they are sent and once as they are received.
  [[nodiscard]] double panel_bytes(const Shape& shape) const {
    const PanelCounts panels = shape.panels;
    const double source = std::max(source_size(panels.rows), takes_columns(shape) ? target_size(panels.columns) : 0);
    return number_bytes * (source * (1 + 2 * remote(request_.grid.beta)) +
                           target_size(panels.columns) * (1 + 2 * remote(request_.grid.alpha)));
  }

  [[nodiscard]] double traffic_bytes(PanelCounts panels) const {
    const int gathers = panels.rows > 1 ? panels.columns : 1;
    return number_bytes *
           (gathers * source_size(1) * remote(request_.grid.beta) + target_size(1) * remote(request_.grid.alpha));
  }

  /// The direct engine keeps excitations, and their pattern.
  [[nodiscard]] double same_spin_bytes(const Shape& shape) const {
    double bytes = 0;
    for (int side = 0; side < 2; ++side) {
      bytes += direct() ? (sizeof(Excitation) + sizeof(int)) * same_spin_[side].elements(Storage::sparse)
                        : same_spin_[side].bytes(shape.storage[side], panels_of(shape, side));
    }
    return bytes;
  }

  [[nodiscard]] double link_bytes() const {
    // In the tables of the opposite-spin term, of either engine, and of S^2.
    const double bytes_per_link = request_.needs_links || direct() ? 48 : 0;
    double bytes = 0;
    for (const Spin spin : {Spin::alpha, Spin::beta}) {
      bytes += 64.0 * partition_.axis(spin).positions() +
               bytes_per_link * local_strings(spin) * (of(connectivity_, spin).links + 4);
    }
    return bytes;
  }

  [[nodiscard]] double table_bytes(Index vector_length) const {
    const double orbitals = partition_.basis().orbitals();
    const double pairs = pair_count(partition_.basis().orbitals());
    double bytes = link_bytes() + number_bytes * orbitals * partition_.alpha().positions();  // The diagonal's factors.
    bytes += same_spin_bytes(shape());
    if (!request_.on_gpu && !direct()) {  // Its copies of the integrals that links use.
      const auto used = [&](Spin spin) {
        return std::min(pairs, orbitals + local_strings(spin) * of(connectivity_, spin).links);
      };
      bytes += 12 * used(Spin::alpha) * used(Spin::beta) / partition_.irreps();
    }
    const double moves = 2 * traffic_bytes({}) / number_bytes / tile_size;
    const double tiles = static_cast<double>(vector_length * std::ssize(partition_.sectors())) / tile_size;
    return bytes + moves * sizeof(TileMove) + tiles * sizeof(AlphaBeta);
  }

  [[nodiscard]] double opposite_spin_work() const {
    if (!couples_spins(partition_.basis())) return 0;
    const double irreps = partition_.irreps();
    const auto links = [&](Spin spin, double own) {
      return local_strings(spin) * (of(connectivity_, spin).links + own);
    };
    constexpr double differences = 4;  // From the reference, for a typical string: a double excitation.
    const double opposite = links(Spin::alpha, 1) * links(Spin::beta, differences) / (irreps * irreps);
    return opposite * (partition_.spin_flip() ? 0.5 : 1);
  }

  /// Each panel of rows adds to the whole target, unless it does so by families. For each panel of columns, the source
  /// is filled anew unless it is a single panel, and the opposite-spin term loads the integrals of every row's links.
  [[nodiscard]] double cost(const Shape& shape) const {
    const PanelCounts cut = shape.panels;
    const bool on_gpu = request_.on_gpu;
    double cost = opposite_spin_work() * tuning::opposite_spin_cost(on_gpu) * (direct() ? tuning::direct_cost : 1);
    for (int side = 0; side < 2; ++side) cost += same_spin_[side].cost(shape.storage[side], panels_of(shape, side));
    const double element = design_.mixed_precision ? sizeof(float) : sizeof(double);
    const double integrals = local_strings(Spin::alpha) * connectivity_[0].links *
                             pair_count(partition_.basis().orbitals()) / partition_.irreps();
    return cost + 2 * element * target_size(1) * (shape.storage[0] == Storage::families ? 1 : cut.rows) +
           2 * element * source_size(1) * (cut.rows > 1 ? cut.columns : 1) + element * integrals * cut.columns +
           tuning::sent_cost(on_gpu) * traffic_bytes(cut) + tuning::panel_step_cost(on_gpu) * cut.rows * cut.columns;
  }

  SubspaceRequest request_;
  Partition partition_;  // With one panel each way.
  std::array<Connectivity, 2> connectivity_;
  std::vector<SameSpinEstimate> same_spin_;
  PanelCounts panels_;
  ProductDesign design_;
};

}  // namespace

std::unique_ptr<SubspaceBlueprint> make_product_blueprint(const Basis& basis, const SubspaceRequest& request) {
  return std::make_unique<ProductBlueprint>(basis, request);
}

}  // namespace sbd
