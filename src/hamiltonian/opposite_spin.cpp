#include "sbd/hamiltonian/opposite_spin.h"

#include <algorithm>
#include <numeric>

#include "sbd/core/phase.h"

namespace sbd {

std::array<Word, max_words> Factors::reference(Spin spin) const {
  const StringList& strings = partition.basis().strings(spin);
  const StringTable table{strings.words().data(), strings.words_per_string()};
  std::vector<Index> counts(strings.orbitals());
  for (Index i = 0; i < strings.size(); ++i) for_each_occupied(table[i], [&](int p) { ++counts[p]; });
  std::array<Word, max_words> reference{};
  for (int electron = 0; electron < strings.electrons(); ++electron) {
    const auto commonest = std::ranges::max_element(counts);
    flip_orbital(reference.data(), static_cast<int>(commonest - counts.begin()));
    *commonest = -1;
  }
  return reference;
}

OppositeSpinSetup::OppositeSpinSetup(const Factors& factors)
    : partition_(factors.partition),
      links_(factors.links),
      alpha_reference_(factors.reference(Spin::alpha)),
      beta_reference_(factors.reference(Spin::beta)) {
  const std::vector<std::uint8_t>& orbital_irreps = partition_.group().orbital_irreps;
  for (std::size_t r = 0; r < orbital_irreps.size(); ++r) {
    for (std::size_t s = 0; s <= r; ++s) {
      pair_irreps_.push_back(orbital_irreps[r] ^ orbital_irreps[s]);
      diagonal_pairs_.push_back(static_cast<char>(r == s));
    }
  }

  const int irreps = partition_.irreps();
  const StringAxis& alpha = partition_.alpha();
  for (int panel = 0; panel < partition_.panels().rows; ++panel) {
    for (const Range rows : partition_.strings(Spin::alpha, panel)) {
      std::vector<Index>& counts = links_from_order_.emplace_back(alpha.tiles().size() + 1);
      for (int source = rows.begin; source < rows.end; ++source) {
        counts[alpha.tile_at(source).order] += static_cast<Index>(alpha.string_at()[source] >= 0);
        for (int irrep = 0; irrep < irreps; ++irrep) {
          for (const Link& link : links_[Spin::alpha].of(source, irrep)) ++counts[alpha.tile_at(link.partner).order];
        }
      }
      std::partial_sum(counts.rbegin(), counts.rend(), counts.rbegin());
    }
  }
  tile_entries_.resize(partition_.beta().tiles().size() * irreps);
  for (int irrep = 0; irrep < irreps; ++irrep) {
    const Range columns = partition_.beta().owned(irrep, partition_.place().beta);
    for (int target = columns.begin; target < columns.end; ++target) {
      for (int source_irrep = 0; source_irrep < irreps; ++source_irrep) {
        int& entries = tile_entries_[target / tile_width * irreps + source_irrep];
        for_each_entry(target, source_irrep, [&](int /*source*/, int /*pair*/, int /*sign*/) { ++entries; });
      }
    }
  }
}

RowTable OppositeSpinSetup::rows(int row_panel, int most_links) const {
  const StringAxis& axis = partition_.alpha();
  RowTable table;
  for (const Range rows : partition_.strings(Spin::alpha, row_panel)) {
    // Items with the same target irrep are adjacent: they share a table of D, and write to the same block.
    for (int irrep = 0; irrep < partition_.irreps(); ++irrep) {
      for (int source = rows.begin; source < rows.end; ++source) {
        if (axis.string_at()[source] < 0) continue;
        const StringAxis::Tile& tile = axis.tile_at(source);
        const auto first = static_cast<int>(table.links.size());
        bool own_is_due = irrep == tile.irrep;
        for (const Link& link : links_[Spin::alpha].of(source, irrep)) {
          const int order = axis.tile_at(link.partner).order;
          if (order <= tile.order && std::exchange(own_is_due, false)) {
            table.links.push_back({source, tile.order, own_pair, 1});
          }
          table.links.push_back({link.partner, order, link.pair(), link.sign});
        }
        if (own_is_due) table.links.push_back({source, tile.order, own_pair, 1});

        const int count = static_cast<int>(table.links.size()) - first;
        if (count == 0) continue;
        const auto even_share = static_cast<int>(round_up(ceil_div(count, ceil_div(count, most_links)), 8));
        for (int done = 0; done < count; done += even_share) {
          table.items.push_back({source, first + done, static_cast<std::int16_t>(std::min(even_share, count - done)),
                                 static_cast<std::uint8_t>(tile.irrep), static_cast<std::uint8_t>(irrep)});
        }
      }
    }
  }
  return table;
}

double OppositeSpinSetup::multiply_adds(const Step& step) const {
  const int irreps = partition_.irreps();
  double count = 0;
  for (int source_irrep = 0; source_irrep < irreps; ++source_irrep) {
    const std::vector<Index>& from_order = links_from_order_[step.row_panel * irreps + source_irrep];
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
  const Phase phase("opposite-spin tables");
  if constexpr (build::use_cuda) {
    if (factors.device.gpu() != nullptr) return make_gpu_opposite_spin(factors);
  }
  return make_cpu_opposite_spin(factors);
}

}  // namespace sbd
