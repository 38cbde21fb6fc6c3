#pragma once

#include <array>
#include <optional>
#include <vector>

#include "device/team.h"
#include "sbd/basis/basis.h"
#include "space/sector.h"

namespace sbd {

/// What decides the size of a core. The unit is the cost of one determinant of the core's product space.
struct CorePrices {
  double fringe = 0;  ///< Per determinant of the fringe. At 0 there is no core.
  double index = 0;   ///< Per determinant of the list, if there is any fringe.
  double sector = 0;  ///< Per sector that has a core.
};

/// The numbers of determinants in a sector, or in the shard of it that one rank owns.
struct ShardSize {
  Index core = 0;
  Index fringe = 0;

  [[nodiscard]] Index size() const { return core + fringe; }
};

/// A string's tier rises by one whenever the number of its determinants grows by a factor of sqrt(2).
struct StringLabel {
  std::uint8_t irrep;
  std::uint8_t tier;
  int owner_term;  ///< The number of a rank is a term for its alpha coordinate plus one for its beta coordinate.
};

/// Tells where a determinant belongs, on the host or in kernels.
struct Placement {
  std::array<const StringLabel*, 2> labels;
  int core_tier;
  std::array<bool, max_irreps> has_core;
  int owners;

  [[nodiscard]] SBD_HOST_DEVICE int irrep(Determinant d) const {
    return labels[0][d.alpha].irrep ^ labels[1][d.beta].irrep;
  }

  /// That of its rarer string.
  [[nodiscard]] SBD_HOST_DEVICE int tier(Determinant d) const {
    return std::min(labels[0][d.alpha].tier, labels[1][d.beta].tier);
  }
  [[nodiscard]] SBD_HOST_DEVICE bool is_in_core(Determinant d) const {
    return has_core[irrep(d)] && tier(d) >= core_tier;
  }

  /// Counts the core and then the fringe of each irrep.
  SBD_HOST_DEVICE static int part(int irrep, bool in_core) { return 2 * irrep + (in_core ? 0 : 1); }
  [[nodiscard]] SBD_HOST_DEVICE int part(Determinant d) const { return part(irrep(d), is_in_core(d)); }
};

/// A rank's determinants on its device, by Placement::part(). They ascend within each.
struct OwnedDeterminants {
  Buffer<Determinant> determinants;
  std::vector<Stretch> parts;
};

/// How a list of determinants is cut up by symmetry, by density and by ranks. It is the same on every rank, and holds
/// only numbers per string and per rank.
///
/// The core of a list is its determinants whose strings are both frequent, and the fringe is the rest. A determinant of
/// the core belongs to the rank that owns it in the product of the frequent strings. The fringe is dealt out
/// cyclically. Owners are numbered like the ranks of the grid's first plane.
class ListPartition {
 public:
  /// The team only counts, so it need not have that grid. Collective.
  ListPartition(const Team& team, Basis basis, PointGroup group, const Grid& grid, const CorePrices& prices);

  [[nodiscard]] const Basis& basis() const { return basis_; }
  [[nodiscard]] const PointGroup& group() const { return group_; }
  [[nodiscard]] int owners() const { return placement_.owners; }

  /// Those that are not empty.
  [[nodiscard]] const std::vector<Sector>& sectors() const { return sectors_; }

  /// The product of the frequent strings, if any sector has a core.
  [[nodiscard]] const std::optional<Basis>& core_product() const { return core_product_; }

  /// The index in that product's list of each string of the basis, or -1.
  [[nodiscard]] const std::vector<int>& core_strings(Spin spin) const {
    return core_strings_[static_cast<std::size_t>(spin)];
  }

  [[nodiscard]] ShardSize shard(const Sector& sector, int owner) const {
    return shards_[sector.irrep * owners() + owner];
  }
  [[nodiscard]] ShardSize whole(const Sector& sector) const { return wholes_[sector.irrep]; }
  [[nodiscard]] int part_of(Determinant determinant) const;

  /// Sends each determinant to its owners in a team that has the grid. Collective.
  [[nodiscard]] OwnedDeterminants deal(const Team& team) const;

 private:
  class OnDevice;

  void label_strings(const OnDevice& own);
  void choose_core(const OnDevice& own, const Grid& grid, const CorePrices& prices);
  void count_shards(const OnDevice& own);

  Basis basis_;
  PointGroup group_;
  std::array<std::vector<StringLabel>, 2> labels_;
  Placement placement_{};  // Without the labels.
  std::optional<Basis> core_product_;
  std::array<std::vector<int>, 2> core_strings_;
  std::vector<ShardSize> shards_;
  std::array<ShardSize, max_irreps> wholes_{};
  std::vector<Sector> sectors_;
};

}  // namespace sbd
