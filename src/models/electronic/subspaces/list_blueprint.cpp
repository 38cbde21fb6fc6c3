// Counts bytes and work for a list of determinants, and chooses its core and how much of H to store.
#include <algorithm>
#include <cmath>
#include <iterator>
#include <limits>
#include <random>
#include <ranges>

#include "device/tuning.h"
#include "models/electronic/fringe/fringe_store.h"
#include "models/electronic/subspaces/list_subspace.h"
#include "models/electronic/subspaces/product_subspace.h"

namespace sbd {
namespace {

CorePrices prices_for(const SubspaceRequest& request) {
  if (request.engine == Engine::direct) return {};
  return {tuning::fringe_price(request.on_gpu), tuning::index_price(request.on_gpu),
          request.engine == Engine::factored ? 0 : tuning::core_sector_price};
}

/// Estimates the pairs that H connects, from two random samples of a list. With sqrt(2 N) determinants each, they have
/// about as many connected pairs as a determinant has neighbours.
class PairSample {
 public:
  explicit PairSample(const ListPartition& partition)
      : partition_(partition), width_(2 * words_for(partition.basis().orbitals())) {
    const Basis& basis = partition.basis();
    const Index sectors = std::ssize(partition.sectors());
    std::vector<Index> positions(static_cast<Index>(std::sqrt(2 * basis.size() * sectors)) + 32 * sectors);
    std::mt19937_64 random;
    for (auto& sample : samples_) {
      for (Index& position : positions) position = static_cast<Index>(random() % basis.size());
      for (const Determinant drawn : basis.read(positions)) {
        std::vector<Word>& words = sample[partition.part_of(drawn)];
        std::ranges::copy(basis.alpha()[drawn.alpha], std::back_inserter(words));
        std::ranges::copy(basis.beta()[drawn.beta], std::back_inserter(words));
      }
    }
  }

  /// Those that touch the fringe.
  [[nodiscard]] double pairs(const Sector& sector) const {
    const auto core = static_cast<double>(partition_.whole(sector).core);
    const auto fringe = static_cast<double>(partition_.whole(sector).fringe);
    return fringe * (core * connected_share(sector, true) + fringe * connected_share(sector, false) / 2);
  }

 private:
  [[nodiscard]] double connected_share(const Sector& sector, bool with_core) const {
    const std::vector<Word>& bras = samples_[0][Placement::part(sector.irrep, false)];
    const std::vector<Word>& kets = samples_[1][Placement::part(sector.irrep, with_core)];
    const Index rows = std::ssize(bras) / width_;
    const Index columns = std::ssize(kets) / width_;
    Index connected = 0;
#pragma omp parallel for reduction(+ : connected) if (rows > 256)
    for (Index i = 0; i < rows; ++i) {
      const StringView bra{&bras[i * width_], width_};
      for (Index j = 0; j < columns; ++j) connected += excitation_level(bra, {&kets[j * width_], width_}) <= 2 ? 1 : 0;
    }
    return static_cast<double>(connected) / static_cast<double>(std::max<Index>(rows * columns, 1));
  }

  const ListPartition& partition_;
  int width_;
  std::array<std::array<std::vector<Word>, std::size_t{2} * max_irreps>, 2> samples_;  // By Placement::part().
};

double string_bytes(const StringList& strings) {
  const double links = sample_connectivity({strings, PointGroup::trivial(strings.orbitals()), {}}).links;
  return static_cast<double>(strings.size()) *
         (sizeof(Word) * strings.words_per_string() + sizeof(Index) + sizeof(Link) * links);
}

class ListBlueprint final : public SubspaceBlueprint {
 public:
  ListBlueprint(const Team& team, const Basis& basis, SubspaceRequest request)
      : team_(team), request_(std::move(request)), prices_(prices_for(request_)) {
    request_.symmetry.spin_flip = false;
    if (request_.engine == Engine::direct) store_limit_ = 0;
    divide(basis);
  }

  [[nodiscard]] Footprint footprint() const override {
    Footprint footprint = own_;
    footprint.engine = engine();
    footprint.table_bytes += store_bytes_;
    if (store_bytes_ < to_store_) footprint.traffic_bytes = traffic_with_lines_;
    footprint.cost = fringe_cost() + tuning::sent_cost(request_.on_gpu) * static_cast<double>(footprint.traffic_bytes);
    if (!core_) return footprint;
    const Footprint core = core_->footprint();
    footprint.mixed_precision = core.mixed_precision;
    footprint.panels = core.panels;
    footprint.largest_panel_bytes = core.largest_panel_bytes;
    footprint.panel_bytes += core.panel_bytes + embedding_bytes(core);
    footprint.table_bytes += core.table_bytes;
    footprint.host_bytes += core.host_bytes;
    footprint.traffic_bytes += core.traffic_bytes;
    footprint.multiply_adds += core.multiply_adds;
    footprint.cost += core.cost;
    return footprint;
  }

  /// Takes from the larger of the stored elements and the core.
  bool shrink() override {
    const Footprint core = core_ ? core_->footprint() : Footprint{};
    if (store_bytes_ > core.panel_bytes + core.table_bytes + embedding_bytes(core)) {
      store_bytes_ = store_limit_ = store_bytes_ * 7 / 8;
      return true;
    }
    if (!core_) return false;
    if (core_->shrink()) return true;
    prices_ = {prices_.fringe / 2, 0, prices_.sector};
    divide(partition_->basis());
    return true;
  }

  [[nodiscard]] std::unique_ptr<Subspace> build(const Team& team, const DeviceIntegrals& integrals) const override {
    return make_list_subspace(team, integrals, partition_, core_ ? core_->build(team, integrals) : nullptr,
                              store_bytes_);
  }

 private:
  /// A source, its image, and the diagonals of H and S^2.
  static Index embedding_bytes(const Footprint& core) { return 4 * core.vector_length * Index{sizeof(double)}; }

  /// Memory goes to the neighbours first. The margin is worth something too, as the pairs may be more.
  [[nodiscard]] double fringe_cost() const {
    const double pairs = own_.multiply_adds / 2;
    const auto bytes = static_cast<double>(store_bytes_);
    const auto cost_of = [&](double all) {
      const double listed = std::min(all, bytes / sizeof(int));
      const double valued = std::min(listed, (bytes - listed * sizeof(int)) / sizeof(double));
      return valued * tuning::stored_pair_cost + (listed - valued) * tuning::computed_pair_cost +
             (all - listed) * tuning::searched_pair_cost;
    };
    return 0.9 * cost_of(pairs) + 0.1 * cost_of(1.5 * pairs);
  }

  [[nodiscard]] std::string engine() const {
    std::string fringe = store_bytes_ == 0 ? "direct" : store_bytes_ < to_store_ ? "partly stored" : "stored";
    if (!core_) return fringe;
    return core_->footprint().engine + (has_fringe_ ? " core, " + fringe + " fringe" : "");
  }

  void divide(Basis basis) {
    partition_ =
        std::make_shared<ListPartition>(team_, std::move(basis), request_.symmetry.group, request_.grid, prices_);
    const Basis& list = partition_->basis();
    core_ = partition_->core_product() ? make_product_blueprint(*partition_->core_product(), request_) : nullptr;
    own_ = {};
    own_.sectors = static_cast<int>(partition_->sectors().size());
    own_.host_bytes = list.bytes(partition_->owners() * request_.grid.tasks) +
                      (list.alpha().size() + list.beta().size()) * Index{sizeof(StringLabel) + sizeof(int)};
    has_fringe_ = false;
    to_store_ = traffic_with_lines_ = 0;
    const PairSample sample(*partition_);
    Index listed = 0;
    for (const Sector& sector : partition_->sectors()) listed += count_sector(sector, sample);
    own_.table_bytes += listed * Index{sizeof(Determinant)};

    // A store that proves too small only costs speed, so the estimate needs no more margin than this.
    const Index margin =
        FringeStore::bytes(static_cast<Index>(own_.multiply_adds / 2) + 2 * own_.vector_length + 4096, 0);
    store_bytes_ = has_fringe_ ? std::min(store_limit_, to_store_ + margin) : 0;
    if (has_fringe_) own_.table_bytes += static_cast<Index>(string_bytes(list.alpha()) + string_bytes(list.beta()));
  }

  /// Raises the counts to those of a sector, and returns the size of its longest shard.
  Index count_sector(const Sector& sector, const PairSample& sample) {
    const int owners = partition_->owners();
    const auto size_of = [&](int owner) { return partition_->shard(sector, owner).size(); };
    const int busiest = std::ranges::max(std::views::iota(0, owners), {}, size_of);
    const Index longest = size_of(busiest);
    const auto raise = [](auto& most, auto value) { most = std::max<std::decay_t<decltype(most)>>(most, value); };
    raise(own_.vector_length, longest);
    const Index fringe = partition_->whole(sector).fringe;
    if (fringe == 0) return longest;

    // Other ranks' shards visit with their determinants and lines.
    has_fringe_ = true;
    const int tasks = request_.grid.tasks;
    const int buffers = image_copies(request_.on_gpu) + (owners == 1 ? 0 : 3);
    const Index words = ShardLines(*partition_, sector, busiest).words() * std::min(owners, 2);
    raise(own_.panel_bytes, buffers * longest * Index{sizeof(double)});
    raise(own_.table_bytes, words * Index{sizeof(Word)});
    raise(own_.traffic_bytes, fringe_traffic(*partition_, sector, busiest, request_.grid, Luggage::none));
    raise(traffic_with_lines_, fringe_traffic(*partition_, sector, busiest, request_.grid, Luggage::lines));
    const double pairs = sample.pairs(sector) / (owners * tasks);
    raise(own_.multiply_adds, 2 * pairs);
    raise(to_store_, FringeStore::bytes(static_cast<Index>(pairs), fringe / tasks));
    return longest;
  }

  const Team& team_;
  SubspaceRequest request_;
  CorePrices prices_;
  std::shared_ptr<const ListPartition> partition_;
  std::unique_ptr<SubspaceBlueprint> core_;
  Footprint own_;  // Without the core's product space and the stored elements.
  bool has_fringe_ = false;
  Index to_store_ = 0;  // Bytes per rank, in the sector that has the most.
  Index traffic_with_lines_ = 0;
  Index store_bytes_ = 0;
  Index store_limit_ = std::numeric_limits<Index>::max();
};

}  // namespace

std::unique_ptr<SubspaceBlueprint> make_list_blueprint(const Team& team, const Basis& basis,
                                                       const SubspaceRequest& request) {
  return std::make_unique<ListBlueprint>(team, basis, request);
}

}  // namespace sbd
