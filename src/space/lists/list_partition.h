#pragma once

#include <array>
#include <optional>
#include <span>
#include <vector>

#include "core/grouped.h"
#include "parallel/places.h"
#include "sbd/basis/basis.h"
#include "space/sector.h"

namespace sbd {

/// What decides the size of a core. The unit is the cost of one determinant of the core's product space.
struct CorePrices {
  double fringe = 0;  ///< Per determinant of the fringe. At 0 there is no core.
  double index = 0;   ///< Per determinant of the list, if there is any fringe.
  double sector = 0;  ///< Per sector that has a core.
};

/// The determinants of a sector that one rank owns. Its vector has those of the core first. Both parts ascend.
struct Shard {
  std::span<const Determinant> core;
  std::span<const Determinant> fringe;

  [[nodiscard]] Index size() const { return std::ssize(core) + std::ssize(fringe); }
};

/// How a list of determinants is cut up by symmetry, by density and by ranks. It is the same on every rank.
///
/// The core of a list is its determinants whose strings are both frequent, and the fringe is the rest. A determinant of
/// the core belongs to the rank that owns it in the product of the frequent strings. The fringe is dealt out
/// cyclically. Owners are numbered like the ranks of the grid's first plane.
class ListPartition {
 public:
  ListPartition(Basis basis, PointGroup group, const Grid& grid, const CorePrices& prices);

  [[nodiscard]] const Basis& basis() const { return basis_; }
  [[nodiscard]] const PointGroup& group() const { return group_; }
  [[nodiscard]] int owners() const { return owners_; }

  /// Those that are not empty.
  [[nodiscard]] const std::vector<Sector>& sectors() const { return sectors_; }

  /// The product of the frequent strings, if any sector has a core.
  [[nodiscard]] const std::optional<Basis>& core_product() const { return core_product_; }

  /// The index in that product's list of each string of the basis, or -1.
  [[nodiscard]] const std::vector<int>& core_strings(Spin spin) const {
    return core_strings_[static_cast<std::size_t>(spin)];
  }

  [[nodiscard]] Shard shard(const Sector& sector, int owner) const { return shards(sector, owner, 1); }

  /// The shards of all owners, one after the other.
  [[nodiscard]] Shard whole(const Sector& sector) const { return shards(sector, 0, owners_); }

 private:
  [[nodiscard]] Index key(int irrep, bool in_core, int owner) const {
    return Index{2 * irrep + (in_core ? 0 : 1)} * owners_ + owner;
  }
  [[nodiscard]] Shard shards(const Sector& sector, int first_owner, int count) const;

  Basis basis_;
  PointGroup group_;
  int owners_;
  std::vector<Sector> sectors_;
  std::optional<Basis> core_product_;
  std::array<std::vector<int>, 2> core_strings_;
  Grouped<Determinant> determinants_;
};

}  // namespace sbd
