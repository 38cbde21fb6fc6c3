#include "models/electronic/factored/opposite_spin.h"

#include <algorithm>
#include <limits>
#include <numeric>

#include "flags/use_cuda.h"
#include "sbd/core/error.h"
#include "sbd/core/phase.h"

namespace sbd {

OppositeSpinSetup::OppositeSpinSetup(const Factors& factors) : partition_(factors.partition), links_(factors.links) {
  const std::vector<std::uint8_t>& orbital_irreps = partition_.group().orbital_irreps;
  for (std::size_t r = 0; r < orbital_irreps.size(); ++r) {
    for (std::size_t s = 0; s <= r; ++s) {
      pair_irreps_.push_back(orbital_irreps[r] ^ orbital_irreps[s]);
      diagonal_pairs_.push_back(static_cast<char>(r == s));
    }
  }
  list_row_links(factors.device);
  count_entries();
}

void OppositeSpinSetup::list_row_links(Device& device) {
  const StringAxis& axis = partition_.alpha();
  const int irreps = partition_.irreps();
  Index total = 0;
  for (int panel = 0; panel < partition_.panels().rows; ++panel) {
    std::vector<RowItem>& items = whole_items_.emplace_back();
    const std::vector<Range> rows = partition_.strings(Spin::alpha, panel);
    // Items with the same two irreps are adjacent: they share a table of D, and write to the same block.
    for (int both = 0; both < irreps * irreps; ++both) {
      const auto source_irrep = static_cast<std::uint8_t>(both / irreps);
      const auto irrep = static_cast<std::uint8_t>(both % irreps);
      for (int source = rows[source_irrep].begin; source < rows[source_irrep].end; ++source) {
        const bool has_own = irrep == source_irrep && axis.string_at()[source] >= 0;
        const auto count = static_cast<std::int16_t>(links_[Spin::alpha].of(source, irrep).size() + (has_own ? 1 : 0));
        if (count > 0) items.push_back({source, static_cast<int>(total), count, source_irrep, irrep});
        total += count;
      }
    }
  }
  if (total > std::numeric_limits<int>::max()) throw MemoryError("a rank has more than 2^31 links; use more ranks");
  row_links_ = {device.pinned_memory(), total};

  for (const std::vector<RowItem>& items : whole_items_) {
    const auto orders = static_cast<Index>(axis.tiles().size()) + 1;
    Index* counts = links_from_order_.emplace_back(irreps * orders).data();
#pragma omp parallel for reduction(+ : counts[:irreps * orders])
    for (const RowItem& item : items) {
      const RowLink own{item.source, axis.tile_at(item.source).order, own_pair, 1};
      bool own_is_due = item.source_irrep == item.target_irrep;
      RowLink* next = row_links_.data() + item.first_link;
      const auto append = [&](const RowLink& link) {
        *next++ = link;
        ++counts[item.source_irrep * orders + link.order];
      };
      for (const Link& link : links_[Spin::alpha].of(item.source, item.target_irrep)) {
        const int order = axis.tile_at(link.partner).order;
        if (order <= own.order && std::exchange(own_is_due, false)) append(own);
        append({link.partner, order, link.pair(), link.sign});
      }
      if (own_is_due) append(own);
    }
    std::partial_sum(links_from_order_.back().rbegin(), links_from_order_.back().rend(),
                     links_from_order_.back().rbegin());
  }
}

void OppositeSpinSetup::count_entries() {
  const int irreps = partition_.irreps();
  const std::vector<StringAxis::Tile>& tiles = partition_.beta().tiles();
  tile_entries_.resize(tiles.size() * irreps);
#pragma omp parallel for
  for (int tile = 0; tile < std::ssize(tiles); ++tile) {
    if (tiles[tile].owner != partition_.place().beta) continue;
    for (int source_irrep = 0; source_irrep < irreps; ++source_irrep) {
      int entries = 0;
      for (int target = tile * tile_width; target < (tile + 1) * tile_width; ++target) {
        for_each_entry(target, source_irrep, [&](int /*source*/, int /*pair*/, int /*sign*/) { ++entries; });
      }
      tile_entries_[tile * irreps + source_irrep] = entries;
    }
  }
}

std::vector<RowItem> OppositeSpinSetup::items(int row_panel, int most_links) const {
  std::vector<RowItem> items;
  items.reserve(whole_items_[row_panel].size());
  for (RowItem item : whole_items_[row_panel]) {
    const int count = item.link_count;
    const Index even_share = std::min<Index>(round_up(ceil_div(count, ceil_div(count, most_links)), 8), most_links);
    for (int done = 0; done < count; done += item.link_count, item.first_link += item.link_count) {
      item.link_count = static_cast<std::int16_t>(std::min<Index>(even_share, count - done));
      items.push_back(item);
    }
  }
  return items;
}

double OppositeSpinSetup::multiply_adds(const PanelStep& step) const {
  const int irreps = partition_.irreps();
  double count = 0;
  for (int source_irrep = 0; source_irrep < irreps; ++source_irrep) {
    const Index* from_order =
        &links_from_order_[step.row_panel][source_irrep * (partition_.alpha().tiles().size() + 1)];
    for (const Block& block : std::span(step.target.blocks).first(irreps)) {
      const Range orders = block.rows.tiles();  // An irrep's tiles have the same range of numbers and of orders.
      for (int tile = block.columns.tiles().begin; tile < block.columns.tiles().end; ++tile) {
        const int order = step.sector.flip == 0 ? 0 : partition_.beta().tiles()[tile].order;
        const Index links = from_order[std::clamp(order, orders.begin, orders.end)] - from_order[orders.end];
        count += static_cast<double>(links * tile_entries_[tile * irreps + (source_irrep ^ step.sector.irrep)]);
      }
    }
  }
  return count;
}

std::unique_ptr<Terms> make_opposite_spin(const Factors& factors) {
  static_cast<void>(factors.links[Spin::alpha]);
  const Phase phase("opposite-spin tables");
  if constexpr (build::use_cuda) {
    if (factors.device.gpu() != nullptr) return make_gpu_opposite_spin(factors);
  }
  return make_cpu_opposite_spin(factors);
}

}  // namespace sbd
