#pragma once

#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "space/products/partition.h"

namespace sbd {

/// A single excitation within a list: the string at position `partner` is sign p+ q times the string that has the link.
struct Link {
  int partner;
  std::uint8_t p;
  std::uint8_t q;
  std::int8_t sign;

  [[nodiscard]] SBD_HOST_DEVICE int pair() const { return pair_index(p, q); }
};

/// The links from some strings of an axis to all of its strings.
class LinkTable {
 public:
  /// Costs electrons * holes look-ups in a hash table per string of `ranges`.
  LinkTable(const StringAxis& axis, std::span<const Range> ranges);

  /// The links of one position to the strings of one irrep, in descending order of their partners' tiles.
  [[nodiscard]] std::span<const Link> of(int position, int partner_irrep) const {
    const TileLinks& tile = tiles_[position / tile_width];
    const int* start = &tile.starts[position % tile_width * irreps_ + partner_irrep];
    return {tile.links.data() + start[0], tile.links.data() + start[1]};
  }

 private:
  struct TileLinks {
    std::vector<int> starts;
    std::vector<Link> links;
  };
  int irreps_;
  std::vector<TileLinks> tiles_;
};

/// A link with both of its ends.
struct Hop {
  int position;
  Link link;
};

/// Calls visit(irrep, hop) for the links of a range of positions per irrep.
template <class Visitor>
void for_each_hop(const std::vector<Range>& ranges, const LinkTable& links, Visitor visit) {
  for (int irrep = 0; irrep < std::ssize(ranges); ++irrep) {
    for (int position = ranges[irrep].begin; position < ranges[irrep].end; ++position) {
      for (int partner_irrep = 0; partner_irrep < std::ssize(ranges); ++partner_irrep) {
        for (const Link& link : links.of(position, partner_irrep)) visit(irrep, Hop{position, link});
      }
    }
  }
}

/// The links of the strings that one rank works on: its source rows and its target columns. They are found when they
/// are first asked for, which should not be in a parallel region.
class LocalLinks {
 public:
  /// The partition must outlive it.
  explicit LocalLinks(const LocalPartition& partition) : partition_(partition) {}
  [[nodiscard]] const LinkTable& operator[](Spin spin) const;

 private:
  const LocalPartition& partition_;
  mutable std::once_flag found_;
  mutable std::shared_ptr<const LinkTable> alpha_;
  mutable std::shared_ptr<const LinkTable> beta_;
};

/// Whether both spins have more than one string. Otherwise only the diagonal couples them.
inline bool couples_spins(const Basis& basis) { return std::min(basis.alpha().size(), basis.beta().size()) > 1; }

/// Mean numbers of partners per string, estimated from a fixed sample.
struct Connectivity {
  double links = 0;      ///< Single excitations.
  double same_spin = 0;  ///< Singles and doubles within the string's irrep: a row of the one-spin Hamiltonian.
  double density = 0;    ///< The fraction of such a row that is not zero.
  double own_links = 0;  ///< The singles among those.

  /// The same row in families of so many particles, where each single recurs.
  [[nodiscard]] double in_families(int particles) const { return same_spin + (particles - 2) * own_links; }
};

Connectivity sample_connectivity(const StringAxis& axis);

}  // namespace sbd
