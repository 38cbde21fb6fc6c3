#include "space/lists/list_partition.h"

#include <fmt/core.h>
#include <omp.h>

#include <algorithm>
#include <cmath>
#include <iterator>
#include <limits>
#include <numeric>

#include "core/threads.h"
#include "device/tuning.h"
#include "sbd/core/error.h"
#include "sbd/core/phase.h"
#include "space/strings/string_axis.h"

namespace sbd {
namespace {

constexpr int tiers = 64;

/// A string's tier rises by one whenever the number of its determinants grows by a factor of sqrt(2).
struct Label {
  std::uint8_t irrep;
  std::uint8_t tier;
};
using Labels = std::array<std::vector<Label>, 2>;

Labels label_strings(const Basis& basis, const PointGroup& group) {
  Labels labels;
  const auto label_side = [&](Index side) {
    const StringList& strings = basis.strings(static_cast<Spin>(side));
    std::vector<int> counts(strings.size());
    for (const Determinant& determinant : basis.list()) ++counts[side == 0 ? determinant.alpha : determinant.beta];
    for (Index i = 0; i < strings.size(); ++i) {
      labels[side].push_back(
          {static_cast<std::uint8_t>(group.irrep_of({strings[i].data(), strings.words_per_string()})),
           static_cast<std::uint8_t>(2 * std::log2(counts[i]))});
    }
  };
  for_each_on_threads(2, label_side, basis.size() > tuning::determinants_per_thread ? omp_get_max_threads() : 1);
  return labels;
}

/// The strings from one tier up, and the sectors in which their product pays.
struct CoreChoice {
  int tier = tiers;
  std::array<bool, max_irreps> serves{};
  double gain = 0;
};

/// Counts by irrep and tier. A determinant has the tier of its rarer string.
class Census {
 public:
  Census(const Basis& basis, const Labels& labels) : size_(static_cast<double>(basis.size())) {
    Index* counts = determinants_.data();
#pragma omp parallel for reduction(+ : counts[:max_irreps * tiers]) if (basis.size() > tuning::determinants_per_thread)
    for (Index i = 0; i < basis.size(); ++i) {
      const Label alpha = labels[0][basis.list()[i].alpha];
      const Label beta = labels[1][basis.list()[i].beta];
      ++counts[(alpha.irrep ^ beta.irrep) * tiers + std::min(alpha.tier, beta.tier)];
    }
    for (int side = 0; side < 2; ++side) {
      for (const Label label : labels[side]) ++strings_[side][label.irrep * tiers + label.tier];
    }
  }

  /// What a core saves over a list that is all fringe.
  [[nodiscard]] CoreChoice assess(int tier, const CorePrices& prices) const {
    CoreChoice choice{.tier = tier};
    double covered = 0;
    for (int irrep = 0; irrep < max_irreps; ++irrep) {
      double area = 0;
      for (int alpha = 0; alpha < max_irreps; ++alpha) {
        area += from(strings_[0], alpha, tier) * from(strings_[1], alpha ^ irrep, tier);
      }
      const double count = from(determinants_, irrep, tier);
      const double gain = prices.fringe * count - area - prices.sector;
      choice.serves[irrep] = gain > 0;
      choice.gain += std::max(gain, 0.0);
      covered += gain > 0 ? count : 0;
      for (const Counts& strings : strings_)
        choice.gain -= tuning::string_pair_price * std::pow(from(strings, irrep, tier), 2);
    }
    if (covered == size_) choice.gain += prices.index * size_;
    return choice;
  }

 private:
  using Counts = std::array<Index, std::size_t{max_irreps} * tiers>;

  static double from(const Counts& counts, Index irrep, int tier) {
    return std::accumulate(counts.begin() + irrep * tiers + tier, counts.begin() + (irrep + 1) * tiers, 0.0);
  }

  double size_;
  Counts determinants_{};
  std::array<Counts, 2> strings_{};
};

CoreChoice choose_core(const Basis& basis, const Labels& labels, const CorePrices& prices) {
  const Census census(basis, labels);
  CoreChoice best;
  for (int tier = 0; tier < tiers; ++tier) {
    if (const CoreChoice choice = census.assess(tier, prices); choice.gain > best.gain) best = choice;
  }
  return best;
}

/// Also numbers them in `indices`.
StringList frequent_strings(const StringList& strings, const std::vector<Label>& labels, int tier,
                            std::vector<int>& indices) {
  std::vector<Word> words;
  int count = 0;
  for (Index i = 0; i < strings.size(); ++i) {
    indices.push_back(labels[i].tier >= tier ? count++ : -1);
    if (indices.back() >= 0) std::ranges::copy(strings[i], std::back_inserter(words));
  }
  return {strings.orbitals(), std::move(words)};
}

/// By key_of(position). Every thread takes one stretch of the list.
template <class KeyOf>
Grouped<Determinant> group_in_parallel(std::span<const Determinant> list, Index keys, KeyOf key_of) {
  const Index size = std::ssize(list);
  const Index stretches =
      std::clamp<Index>(size / std::max(keys, tuning::determinants_per_thread), 1, omp_get_max_threads());
  return group_by_key<Determinant>(keys, stretches, [&](Index stretch, auto emit) {
    const Index end = size * (stretch + 1) / stretches;
    for (Index i = size * stretch / stretches; i < end; ++i) emit(key_of(i), list[i]);
  });
}

}  // namespace

ListPartition::ListPartition(Basis basis, PointGroup group, const Grid& grid, const CorePrices& prices)
    : basis_(std::move(basis)), group_(std::move(group)), owners_(grid.alpha * grid.beta) {
  const Phase phase("core and fringe");
  const Labels labels = label_strings(basis_, group_);
  const CoreChoice core = choose_core(basis_, labels, prices);

  // The number of a rank is a term for its alpha coordinate plus one for its beta coordinate.
  std::array<std::vector<int>, 2> owner_terms;
  if (core.gain > 0) {
    core_product_.emplace(frequent_strings(basis_.alpha(), labels[0], core.tier, core_strings_[0]),
                          frequent_strings(basis_.beta(), labels[1], core.tier, core_strings_[1]));
    for (int side = 0; side < 2; ++side) {
      const StringAxis axis(core_product_->strings(static_cast<Spin>(side)), group_,
                            {.owners = side == 0 ? grid.alpha : grid.beta});
      for (const int string : core_strings_[side]) {
        const int owner = string < 0 ? 0 : axis.tile_at(axis.position_of()[string]).owner;
        owner_terms[side].push_back(rank_at(grid, side == 0 ? Place{.alpha = owner} : Place{.beta = owner}));
      }
    }
  }

  determinants_ = group_in_parallel(basis_.list(), key(group_.irreps, true, 0), [&](Index position) {
    const auto [alpha, beta] = basis_.list()[position];
    const int irrep = labels[0][alpha].irrep ^ labels[1][beta].irrep;
    const bool in_core = core.serves[irrep] && std::min(labels[0][alpha].tier, labels[1][beta].tier) >= core.tier;
    if (in_core) return key(irrep, true, owner_terms[0][alpha] + owner_terms[1][beta]);
    return key(irrep, false, static_cast<int>(position / tile_width % owners_));
  });

  for (int irrep = 0; irrep < group_.irreps; ++irrep) {
    if (whole({irrep, 0}).size() > 0) sectors_.push_back({irrep, 0});
    for (int owner = 0; owner < owners_; ++owner) {
      if (const Index size = shard({irrep, 0}, owner).size(); size > std::numeric_limits<int>::max()) {
        throw MemoryError(fmt::format("a rank would own {} determinants of the list; the limit is 2^31 - 1", size));
      }
    }
  }
}

Shard ListPartition::shards(const Sector& sector, int first_owner, int count) const {
  const auto part = [&](bool in_core) {
    const Index* starts = &determinants_.starts[key(sector.irrep, in_core, first_owner)];
    return std::span(determinants_.values).subspan(starts[0], starts[count] - starts[0]);
  };
  return {part(true), part(false)};
}

}  // namespace sbd
