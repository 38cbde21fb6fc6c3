#include "space/products/links.h"

#include <algorithm>
#include <array>
#include <random>

#include "core/hash_index.h"
#include "core/threads.h"
#include "sbd/core/phase.h"

namespace sbd {
namespace {

/// Finds strings by a hash that is the XOR of a random key per electron, so that a move updates it in two operations.
class StringIndex {
 public:
  /// Most look-ups fail, which a sparse table does at the first slot.
  explicit StringIndex(const StringAxis& axis) : strings_(axis.strings()), index_(Index{8} * axis.positions()) {
    std::mt19937_64 random;
    std::generate_n(keys_.begin(), axis.orbitals(), random);
    for (const int position : axis.position_of()) index_.add(hash(strings_[position]), position);
  }

  [[nodiscard]] std::uint64_t hash(const StringView& string) const {
    std::uint64_t code = 0;
    for_each_occupied(string, [&](int p) { code ^= keys_[p]; });
    return code;
  }

  /// The position of p+ q times `string`, whose hash is `code`, or -1.
  [[nodiscard]] int find_moved(const StringView& string, std::uint64_t code, int p, int q) const {
    return static_cast<int>(index_.find(code ^ keys_[p] ^ keys_[q], [&](Index position) {
      const StringView found = strings_[position];
      return excitation_level(found, string) == 1 && is_occupied(found.units, p) && !is_occupied(found.units, q);
    }));
  }

 private:
  StringTable strings_;
  std::array<std::uint64_t, max_orbitals> keys_{};
  HashIndex index_;
};

void append_links(const StringAxis& axis, const StringIndex& index, int position, std::vector<Link>& links) {
  const StringView string = axis.strings()[position];
  const std::uint64_t code = index.hash(string);
  for (int p = 0; p < axis.orbitals(); ++p) {
    if (is_occupied(string.units, p)) continue;
    for_each_occupied(string, [&](int q) {
      const int partner = index.find_moved(string, code, p, q);
      if (partner < 0) return;
      links.push_back({partner, static_cast<std::uint8_t>(p), static_cast<std::uint8_t>(q),
                       static_cast<std::int8_t>(move_sign(string, p, q))});
    });
  }
}

std::shared_ptr<const LinkTable> links_of(const LocalPartition& partition, std::initializer_list<Spin> spins) {
  std::vector<Range> ranges;
  for (const Spin spin : spins) {
    for (int panel = 0; panel < partition.panel_count(spin); ++panel) {
      for (const Range range : partition.strings(spin, panel)) ranges.push_back(range);
    }
  }
  return std::make_shared<LinkTable>(partition.axis(*spins.begin()), ranges);
}

}  // namespace

LinkTable::LinkTable(const StringAxis& axis, std::span<const Range> ranges)
    : irreps_(axis.irreps()), tiles_(axis.tiles().size()) {
  std::vector<char> wanted(tiles_.size());
  for (const Range range : ranges) std::fill_n(wanted.begin() + range.tiles().begin, range.tiles().size(), 1);
  const StringIndex index(axis);
  const auto sort_key = [&](const Link& link) {
    const StringAxis::Tile& tile = axis.tile_at(link.partner);
    return std::pair(tile.irrep, -tile.order);
  };

  for_each_on_threads(std::ssize(tiles_), [&](int tile) {
    if (wanted[tile] == 0) return;
    std::vector<Link> links;
    std::vector<int> starts;
    for (int position = tile * tile_width; position < (tile + 1) * tile_width; ++position) {
      auto next = static_cast<int>(links.size());
      if (axis.string_at()[position] >= 0) append_links(axis, index, position, links);
      std::ranges::sort(links.begin() + next, links.end(), {}, sort_key);
      for (int irrep = 0; irrep < irreps_; ++irrep) {
        starts.push_back(next);
        while (next < std::ssize(links) && axis.tile_at(links[next].partner).irrep == irrep) ++next;
      }
    }
    starts.push_back(static_cast<int>(links.size()));
    tiles_[tile] = {std::move(starts), std::move(links)};
  });
}

const LinkTable& LocalLinks::operator[](Spin spin) const {
  std::call_once(found_, [&] {
    const Phase phase("links");
    const bool are_same = &partition_.alpha() == &partition_.beta();
    alpha_ = are_same ? links_of(partition_, {Spin::alpha, Spin::beta}) : links_of(partition_, {Spin::alpha});
    beta_ = are_same ? alpha_ : links_of(partition_, {Spin::beta});
  });
  return spin == Spin::alpha ? *alpha_ : *beta_;
}

Connectivity sample_connectivity(const StringAxis& axis) {
  const std::vector<int>& positions = axis.position_of();
  const auto strings = static_cast<double>(positions.size());
  const Index samples = std::clamp<Index>(16 * std::ssize(positions), 256, Index{1} << 20);
  double links = 0;
  double in_irrep = 0;
  double connected = 0;
  double own_links = 0;
#pragma omp parallel for reduction(+ : links, in_irrep, connected, own_links)
  for (Index sample = 0; sample < samples; ++sample) {
    const int bra = positions[sample % std::ssize(positions)];
    const int ket = positions[static_cast<Index>(strings * scrambled(sample))];
    const int level = excitation_level(axis.strings()[bra], axis.strings()[ket]);
    const bool same_irrep = axis.tile_at(bra).irrep == axis.tile_at(ket).irrep;
    links += static_cast<double>(level == 1);
    in_irrep += static_cast<double>(same_irrep);
    connected += static_cast<double>(same_irrep && level <= 2);
    own_links += static_cast<double>(same_irrep && level == 1);
  }
  const double scale = strings / static_cast<double>(samples);
  return {links * scale, connected * scale, connected / std::max(in_irrep, 1.0), own_links * scale};
}

}  // namespace sbd
