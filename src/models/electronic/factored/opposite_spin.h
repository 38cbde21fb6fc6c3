// The set-up that the opposite-spin kernels of both back ends share.
//
// For a source alpha string with links k = (target, pq, sign), let V[k, rs] = (pq|rs). For target beta strings Ib, let
// D[Ib, rs] = sign C[source, Jb(Ib, rs)]. Then sigma[target_k, Ib] += sign_k (D V^T)[Ib, k].
//
// Under spin flip only tiles of sigma on or below the diagonal are computed, those on it with half the weight.
#pragma once

#include <vector>

#include "models/electronic/factored/factored.h"

namespace sbd {

/// The link from an alpha string to itself, whose row of V is the sum of its d_pp (pp|rs). It is zero where r = s,
/// because that part is on the diagonal of H.
inline constexpr int own_pair = -1;

struct RowLink {
  int target;  ///< A position.
  int order;   ///< Of the target's tile.
  int pair;
  int sign;
};

/// Some of the links from one source row into one irrep, in descending order. The ones that a beta tile needs under
/// spin flip therefore come first.
struct RowItem {
  int source;
  int first_link;
  std::int16_t link_count;
  std::uint8_t source_irrep;
  std::uint8_t target_irrep;
};

/// The base of both back ends' terms.
class OppositeSpinSetup {
 public:
  explicit OppositeSpinSetup(const Factors& factors);

  [[nodiscard]] const LocalPartition& partition() const { return partition_; }

  /// The items of a row panel, with at most `most_links` each. Long runs are cut evenly, at multiples of 8.
  [[nodiscard]] std::vector<RowItem> items(int row_panel, int most_links) const;

  /// What the items refer to, in the device's pinned memory.
  [[nodiscard]] std::span<const RowLink> row_links() const {
    return {row_links_.data(), row_links_.data() + row_links_.size()};
  }

  /// Calls visit(source position, rs, sign) for the nonzeros of one row of D that come from one irrep.
  template <class Visitor>
  void for_each_entry(int target, int source_irrep, Visitor visit) const {
    const StringAxis& axis = partition_.beta();
    for (const Link& link : links_[Spin::beta].of(target, source_irrep)) visit(link.partner, link.pair(), link.sign);
    if (source_irrep != axis.tile_at(target).irrep || axis.string_at()[target] < 0) return;
    for_each_difference(axis.strings()[target], axis.reference().data(),
                        [&](int r, int sign) { visit(target, pair_index(r, r), sign); });
  }

  /// By pair_index(r, s).
  [[nodiscard]] const std::vector<std::uint8_t>& pair_irreps() const { return pair_irreps_; }
  [[nodiscard]] const std::vector<char>& diagonal_pairs() const { return diagonal_pairs_; }

  [[nodiscard]] double multiply_adds(const PanelStep& step) const;

 private:
  void list_row_links(Device& device);
  void count_entries();

  const LocalPartition& partition_;
  const LocalLinks& links_;
  std::vector<std::vector<RowItem>> whole_items_;  // Per row panel, with any number of links.
  Buffer<RowLink> row_links_;
  std::vector<std::uint8_t> pair_irreps_;
  std::vector<char> diagonal_pairs_;

  /// [row panel][source irrep][order]: a running count from the end, whose differences count links by target.
  std::vector<std::vector<Index>> links_from_order_;
  /// [beta tile][source irrep]: the nonzeros of D.
  std::vector<int> tile_entries_;
};

std::unique_ptr<Terms> make_cpu_opposite_spin(const Factors& factors);
std::unique_ptr<Terms> make_gpu_opposite_spin(const Factors& factors);

}  // namespace sbd
