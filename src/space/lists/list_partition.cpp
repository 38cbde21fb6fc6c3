#include "space/lists/list_partition.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "device/grouping.h"
#include "sbd/core/phase.h"
#include "space/lists/own_part.h"
#include "space/strings/string_axis.h"

namespace sbd {
namespace {

constexpr int tiers = 64;

/// The strings from one tier up, and the sectors in which their product pays.
struct CoreChoice {
  int tier = tiers;
  std::array<bool, max_irreps> serves{};
  double gain = 0;
};

/// Counts by irrep and tier.
struct Census {
  static constexpr Index classes = Index{max_irreps} * tiers;
  std::vector<double> determinants;
  std::array<std::vector<double>, 2> strings;

  /// What a core saves over a list that is all fringe.
  [[nodiscard]] CoreChoice assess(int tier, const CorePrices& prices) const {
    CoreChoice choice{.tier = tier};
    double covered = 0;
    double size = 0;
    for (int irrep = 0; irrep < max_irreps; ++irrep) {
      double area = 0;
      for (int alpha = 0; alpha < max_irreps; ++alpha) {
        area += from(strings[0], alpha, tier) * from(strings[1], alpha ^ irrep, tier);
      }
      const double count = from(determinants, irrep, tier);
      const double gain = prices.fringe * count - area - prices.sector;
      choice.serves[irrep] = gain > 0;
      choice.gain += std::max(gain, 0.0);
      covered += gain > 0 ? count : 0;
      size += from(determinants, irrep, 0);
      for (const std::vector<double>& of_spin : strings)
        choice.gain -= tuning::string_pair_price * std::pow(from(of_spin, irrep, tier), 2);
    }
    if (covered == size) choice.gain += prices.index * size;
    return choice;
  }

  static double from(const std::vector<double>& counts, Index irrep, int tier) {
    return std::accumulate(counts.begin() + irrep * tiers + tier, counts.begin() + (irrep + 1) * tiers, 0.0);
  }
};

/// Also numbers them in `indices`.
StringList frequent_strings(const StringList& strings, const std::vector<StringLabel>& labels, int tier,
                            std::vector<int>& indices) {
  std::vector<Word> words;
  int count = 0;
  for (Index i = 0; i < strings.size(); ++i) {
    indices.push_back(labels[i].tier >= tier ? count++ : -1);
    if (indices.back() >= 0) words.insert(words.end(), strings[i].begin(), strings[i].end());
  }
  return {strings.orbitals(), std::move(words)};
}

/// Keys of the determinants from a position on.
struct Keys {
  enum class By : std::uint8_t { alpha, beta, irrep_and_tier, part, owner, part_and_owner };
  By by;
  Placement placement;
  const Determinant* determinants;
  Index first;

  SBD_HOST_DEVICE Index operator()(Index k) const {
    const Determinant d = determinants[k];
    if (by == By::alpha || by == By::beta) return by == By::alpha ? d.alpha : d.beta;
    if (by == By::irrep_and_tier) return placement.irrep(d) * tiers + placement.tier(d);
    if (by == By::part) return placement.part(d);
    const Index owner = placement.is_in_core(d)
                            ? placement.labels[0][d.alpha].owner_term + placement.labels[1][d.beta].owner_term
                            : (first + k) / tile_width % placement.owners;
    return by == By::owner ? owner : Index{placement.part(d)} * placement.owners + owner;
  }
};

}  // namespace

/// This rank's part of the list, and the labels as they are now.
class ListPartition::OnDevice {
 public:
  OnDevice(const Team& team, const ListPartition& partition)
      : team_(team), partition_(partition), part_(own_part(partition.basis_, *team.host())) {
    team.host()->run_together([&] { determinants = mirror_held(team.device(), partition.basis_, part_); });
  }

  /// They last until the next call.
  [[nodiscard]] Keys keys(Keys::By by) const {
    Placement placement = partition_.placement_;
    for (int side = 0; side < 2; ++side) {
      labels_[side] = mirror(team_.device(), partition_.labels_[side]);
      placement.labels[side] = labels_[side].data();
    }
    return {by, placement, determinants.data(), part_.begin};
  }

  [[nodiscard]] std::vector<double> count(Keys::By by, Index classes) const {
    Keys made{};
    team_.host()->run_together([&] { made = keys(by); });
    return histogram(team_, determinants.size(), classes, made);
  }

  Buffer<Determinant> determinants;

 private:
  const Team& team_;
  const ListPartition& partition_;
  Stretch part_;
  mutable std::array<Buffer<StringLabel>, 2> labels_;
};

ListPartition::ListPartition(const Team& team, Basis basis, PointGroup group, const Grid& grid,
                             const CorePrices& prices)
    : basis_(std::move(basis)), group_(std::move(group)) {
  const Phase phase("core and fringe");
  placement_.owners = grid.alpha * grid.beta;
  const OnDevice own(team, *this);
  label_strings(own);
  choose_core(own, grid, prices);
  count_shards(own);
}

void ListPartition::label_strings(const OnDevice& own) {
  const std::array counts{own.count(Keys::By::alpha, basis_.alpha().size()),
                          own.count(Keys::By::beta, basis_.beta().size())};
  for (int side = 0; side < 2; ++side) {
    const StringList& strings = basis_.strings(static_cast<Spin>(side));
    labels_[side].resize(strings.size());
#pragma omp parallel for if (strings.size() > tuning::parallel_elements)
    for (Index i = 0; i < strings.size(); ++i) {
      labels_[side][i] = {static_cast<std::uint8_t>(group_.irrep_of({strings[i].data(), strings.words_per_string()})),
                          static_cast<std::uint8_t>(2 * std::log2(counts[side][i])), 0};
    }
  }
}

void ListPartition::choose_core(const OnDevice& own, const Grid& grid, const CorePrices& prices) {
  Census census{own.count(Keys::By::irrep_and_tier, Census::classes), {}};
  for (int side = 0; side < 2; ++side) {
    census.strings[side].resize(Census::classes);
    for (const StringLabel& label : labels_[side]) ++census.strings[side][label.irrep * tiers + label.tier];
  }
  CoreChoice core;
  for (int tier = 0; tier < tiers; ++tier) {
    if (const CoreChoice choice = census.assess(tier, prices); choice.gain > core.gain) core = choice;
  }
  placement_.core_tier = core.tier;
  placement_.has_core = core.serves;
  if (core.gain == 0) return;

  core_product_.emplace(frequent_strings(basis_.alpha(), labels_[0], core.tier, core_strings_[0]),
                        frequent_strings(basis_.beta(), labels_[1], core.tier, core_strings_[1]));
  for (int side = 0; side < 2 && owners() > 1; ++side) {
    const StringAxis axis(core_product_->strings(static_cast<Spin>(side)), group_,
                          {.owners = side == 0 ? grid.alpha : grid.beta});
    for (std::size_t i = 0; i < labels_[side].size(); ++i) {
      if (core_strings_[side][i] < 0) continue;
      const int owner = axis.tile_at(axis.position_of()[core_strings_[side][i]]).owner;
      labels_[side][i].owner_term = rank_at(grid, side == 0 ? Place{.alpha = owner} : Place{.beta = owner});
    }
  }
}

void ListPartition::count_shards(const OnDevice& own) {
  const std::vector<double> counts = own.count(Keys::By::part_and_owner, Index{2} * group_.irreps * owners());
  for (int irrep = 0; irrep < group_.irreps; ++irrep) {
    for (int owner = 0; owner < owners(); ++owner) {
      const auto count = [&](bool in_core) {
        return static_cast<Index>(counts[Placement::part(irrep, in_core) * owners() + owner]);
      };
      shards_.push_back({count(true), count(false)});
      wholes_[irrep] = {wholes_[irrep].core + count(true), wholes_[irrep].fringe + count(false)};
    }
    if (wholes_[irrep].size() > 0) sectors_.push_back({irrep, 0});
  }
}

int ListPartition::part_of(Determinant determinant) const {
  Placement placement = placement_;
  placement.labels = {labels_[0].data(), labels_[1].data()};
  return placement.part(determinant);
}

// The ranks' stretches arrive in their order, and grouping is stable, so each part ascends.
OwnedDeterminants ListPartition::deal(const Team& team) const {
  const Phase phase("deal list");
  const Communicator& host = *team.host();
  OnDevice own(team, *this);
  const auto group_by = [&](Keys::By by, Index keys) {
    std::optional<Groups> groups;
    host.run_together([&] {
      groups.emplace(team.device(), own.determinants.size(), keys, own.keys(by));
      own.determinants = groups->sorted(own.determinants);
    });
    return std::move(groups).value();
  };
  if (host.size() > 1) {
    const Routes routes = group_by(Keys::By::owner, owners()).to_ranks(host);
    own.determinants = team.carried(routes, own.determinants.data());
  }
  const Groups parts = group_by(Keys::By::part, Index{2} * group_.irreps);
  OwnedDeterminants owned{std::move(own.determinants), {}};
  for (int part = 0; part < 2 * group_.irreps; ++part) owned.parts.push_back(parts[part]);
  return owned;
}

}  // namespace sbd
