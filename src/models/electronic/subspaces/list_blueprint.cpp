// Counts bytes and work for a list of determinants, and chooses its core and how much of H to store.
#include <algorithm>
#include <cmath>
#include <limits>
#include <random>

#include "device/tuning.h"
#include "models/electronic/fringe/fringe.h"
#include "models/electronic/subspaces/list_subspace.h"
#include "models/electronic/subspaces/product_subspace.h"

namespace sbd {
namespace {

CorePrices prices_for(const SubspaceRequest& request) {
  if (request.engine == Engine::direct) return {};
  return {tuning::fringe_price(request.on_gpu), tuning::index_price(request.on_gpu),
          request.engine == Engine::factored ? 0 : tuning::core_sector_price};
}

/// The pairs that H connects and that touch the fringe. Two random samples of sqrt(2 N) determinants each have about
/// as many connected pairs as a determinant has neighbours.
double estimate_pairs(const Basis& basis, const Shard& sector) {
  const StringTable alpha{basis.alpha().words().data(), basis.alpha().words_per_string()};
  const StringTable beta{basis.beta().words().data(), basis.beta().words_per_string()};
  const auto samples = static_cast<Index>(std::sqrt(2 * sector.size())) + 32;
  std::mt19937_64 random;
  const auto draw = [&](std::span<const Determinant> part) {
    std::vector<Word> words;
    for (Index k = 0; k < samples; ++k) {
      const Determinant drawn = part[random() % part.size()];
      for (int i = 0; i < alpha.words_per_string; ++i) {
        words.insert(words.end(), {alpha[drawn.alpha][i], beta[drawn.beta][i]});
      }
    }
    return words;
  };
  const auto pairs_with = [&](std::span<const Determinant> part) {
    if (part.empty()) return 0.0;
    const std::vector<Word> bras = draw(sector.fringe);
    const std::vector<Word> kets = draw(part);
    const int width = 2 * alpha.words_per_string;
    Index connected = 0;
#pragma omp parallel for reduction(+ : connected) if (samples > 256)
    for (Index i = 0; i < samples; ++i) {
      const StringView bra{&bras[i * width], width};
      for (Index j = 0; j < samples; ++j) connected += excitation_level(bra, {&kets[j * width], width}) <= 2 ? 1 : 0;
    }
    return static_cast<double>(connected) / static_cast<double>(samples * samples) *
           static_cast<double>(sector.fringe.size()) * static_cast<double>(part.size());
  };
  return pairs_with(sector.core) + pairs_with(sector.fringe) / 2;
}

double string_bytes(const StringList& strings) {
  const double links = sample_connectivity({strings, PointGroup::trivial(strings.orbitals()), {}}).links;
  return static_cast<double>(strings.size()) *
         (sizeof(Word) * strings.words_per_string() + sizeof(Index) + sizeof(Link) * links);
}

class ListBlueprint final : public SubspaceBlueprint {
 public:
  ListBlueprint(const Basis& basis, SubspaceRequest request)
      : request_(std::move(request)), prices_(prices_for(request_)) {
    request_.symmetry.spin_flip = false;
    if (request_.engine == Engine::direct) store_limit_ = 0;
    divide(basis);
  }

  [[nodiscard]] Footprint footprint() const override {
    Footprint footprint = own_;
    footprint.engine = engine();
    footprint.table_bytes += most_stored_ * bytes_per_stored_element;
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
    return footprint;
  }

  /// Takes from the larger of the stored elements and the core.
  bool shrink() override {
    const Footprint core = core_ ? core_->footprint() : Footprint{};
    if (most_stored_ * bytes_per_stored_element > core.panel_bytes + core.table_bytes + embedding_bytes(core)) {
      most_stored_ = store_limit_ = most_stored_ * 3 / 4;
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
                              most_stored_);
  }

 private:
  /// A source, its image, and the diagonals of H and S^2.
  static Index embedding_bytes(const Footprint& core) { return 4 * core.vector_length * Index{sizeof(double)}; }

  [[nodiscard]] std::string engine() const {
    std::string fringe = most_stored_ == 0 ? "direct" : most_stored_ < pairs_ ? "partly stored" : "stored";
    if (!core_) return fringe;
    return core_->footprint().engine + (has_fringe_ ? " core, " + fringe + " fringe" : "");
  }

  void divide(Basis basis) {
    partition_ = std::make_shared<ListPartition>(std::move(basis), request_.symmetry.group, request_.grid, prices_);
    core_ = partition_->core_product() ? make_product_blueprint(*partition_->core_product(), request_) : nullptr;
    own_ = {};
    own_.sectors = static_cast<int>(partition_->sectors().size());
    own_.host_bytes = partition_->basis().bytes();  // The partition's copy, in its own order.
    has_fringe_ = false;
    pairs_ = 0;
    Index listed = 0;
    for (const Sector& sector : partition_->sectors()) listed += count_sector(sector);
    if (request_.on_gpu) own_.table_bytes += listed * Index{sizeof(Determinant)};
    own_.multiply_adds = 2 * static_cast<double>(pairs_);

    // A store that proves too small only costs speed, so the estimate needs no more margin than this.
    most_stored_ = has_fringe_ ? std::min(store_limit_, 2 * pairs_ + 2 * own_.vector_length + 1024) : 0;
    if (!has_fringe_) return;
    own_.table_bytes +=
        static_cast<Index>(string_bytes(partition_->basis().alpha()) + string_bytes(partition_->basis().beta()));
  }

  /// Raises the counts to those of a sector, and returns the size of its longest shard.
  Index count_sector(const Sector& sector) {
    Index longest = 0;
    double index_bytes = 0;
    for (int owner = 0; owner < partition_->owners(); ++owner) {
      const Shard shard = partition_->shard(sector, owner);
      longest = std::max(longest, shard.size());
      index_bytes += Lines::bytes(partition_->basis(), std::ssize(shard.core)) +
                     Lines::bytes(partition_->basis(), std::ssize(shard.fringe));
    }
    const auto raise = [](Index& most, auto value) { most = std::max(most, static_cast<Index>(value)); };
    raise(own_.vector_length, longest);
    const Shard whole = partition_->whole(sector);
    if (whole.fringe.empty()) return longest;

    has_fringe_ = true;
    const int tasks = request_.grid.tasks;
    const int buffers = image_copies(request_.on_gpu) + (partition_->owners() == 1 ? 0 : 2);
    raise(own_.panel_bytes, number_bytes * buffers * static_cast<double>(longest));
    raise(own_.table_bytes, index_bytes + static_cast<double>(whole.fringe.size() * sizeof(Index)) / tasks);
    raise(own_.traffic_bytes, fringe_traffic(*partition_, sector, longest, request_.grid));
    raise(pairs_, estimate_pairs(partition_->basis(), whole) / (partition_->owners() * tasks));
    return longest;
  }

  SubspaceRequest request_;
  CorePrices prices_;
  std::shared_ptr<const ListPartition> partition_;
  std::unique_ptr<SubspaceBlueprint> core_;
  Footprint own_;  // Without the core's product space and the stored elements.
  bool has_fringe_ = false;
  Index pairs_ = 0;  // Per rank, in the sector that has the most.
  Index most_stored_ = 0;
  Index store_limit_ = std::numeric_limits<Index>::max();
};

}  // namespace

std::unique_ptr<SubspaceBlueprint> make_list_blueprint(const Basis& basis, const SubspaceRequest& request) {
  return std::make_unique<ListBlueprint>(basis, request);
}

}  // namespace sbd
