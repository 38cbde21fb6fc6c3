#include "space/strings/string_axis.h"

#include <algorithm>
#include <numeric>

#include "core/grouped.h"
#include "parallel/places.h"

namespace sbd {
namespace {

struct CommonOrbitals {
  std::array<Word, max_words> reference{};  ///< The commonest, as many as there are electrons.
  std::array<Word, max_words> occupied{};   ///< With those at least half as common as any of them, as in an ion.
};

CommonOrbitals common_orbitals(const StringList& strings) {
  std::vector<Index> counts(strings.orbitals());
  for (Index i = 0; i < strings.size(); ++i) {
    for_each_occupied(StringView{strings[i].data(), strings.words_per_string()}, [&](int p) { ++counts[p]; });
  }
  std::vector<int> order(counts.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater{}, [&](int p) { return counts[p]; });
  CommonOrbitals common;
  for (int k = 0; k < strings.orbitals() && strings.electrons() > 0; ++k) {
    if (k < strings.electrons()) flip_orbital(common.reference.data(), order[k]);
    if (2 * counts[order[k]] >= counts[order[strings.electrons() - 1]]) flip_orbital(common.occupied.data(), order[k]);
  }
  return common;
}

}  // namespace

StringAxis::StringAxis(const StringList& strings, const PointGroup& group, Split split)
    : orbitals_(strings.orbitals()), irreps_(group.irreps), split_(split), position_of_(strings.size()) {
  const CommonOrbitals common = common_orbitals(strings);
  reference_ = common.reference;
  const StringTable list{strings.words().data(), strings.words_per_string()};
  std::vector<std::vector<int>> members(irreps_);
  const Grouped<int> by_level = group_by_key<int>(strings.electrons() + 1, [&](auto emit) {
    for (int i = 0; i < strings.size(); ++i)
      emit(excitation_level(list[i], StringView{common.occupied.data(), max_words}), i);
  });
  for (const int i : by_level.values) members[group.irrep_of(list[i])].push_back(i);

  int first_order = 0;
  for (int irrep = 0; irrep < irreps_; ++irrep) {
    std::vector<int>& own = members[irrep];
    counts_.push_back(static_cast<int>(own.size()));
    own.resize(round_up(counts_.back(), tile_width), -1);
    const int tile_count = static_cast<int>(own.size()) / tile_width;

    std::vector<std::vector<int>> dealt(split.owners);
    for (int tile = 0; tile < tile_count; ++tile) {
      dealt[(first_order + tile + (split.skew == 0 ? 0 : tile / split.skew)) % split.owners].push_back(tile);
    }
    for (int owner = 0; owner < split.owners; ++owner) {
      const auto owned = static_cast<int>(dealt[owner].size());
      std::vector<std::vector<int>> shares(split.shares);
      for (int k = 0; k < owned; ++k) shares[share_of(k, owned, split.shares)].push_back(dealt[owner][k]);

      for (const std::vector<int>& share : shares) {
        for (int panel = 0; panel < split.panels; ++panel) {
          part_starts_.push_back(positions() + tile_width * static_cast<int>(share.size() * panel / split.panels));
        }
        for (const int tile : share) {
          tiles_.push_back({first_order + tile, irrep, owner});
          const auto begin = own.begin() + Index{tile} * tile_width;
          string_at_.insert(string_at_.end(), begin, begin + tile_width);
        }
      }
    }
    first_order += tile_count;
  }
  part_starts_.push_back(positions());

  words_.resize(Index{positions()} * strings.words_per_string());
  for (int position = 0; position < positions(); ++position) {
    if (string_at_[position] < 0) continue;
    position_of_[string_at_[position]] = position;
    std::ranges::copy(strings[string_at_[position]], words_.begin() + Index{position} * strings.words_per_string());
  }
}

}  // namespace sbd
