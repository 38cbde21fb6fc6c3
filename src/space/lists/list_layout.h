#pragma once

#include <memory>

#include "device/buffer.h"
#include "space/layout.h"
#include "space/lists/list_partition.h"

namespace sbd {

/// The determinants of a sector that one rank owns. Its vector has those of the core first. Both parts ascend.
struct ShardView {
  const Determinant* determinants;
  Index core_size;
  Index fringe_size;

  SBD_HOST_DEVICE Determinant operator[](Index element) const { return determinants[element]; }
  [[nodiscard]] SBD_HOST_DEVICE const Determinant* fringe() const { return determinants + core_size; }
};

/// A sector of a list of determinants: one element per determinant of a rank's shard, without padding.
class ListLayout final : public Layout {
 public:
  ListLayout(std::shared_ptr<const ListPartition> partition, std::shared_ptr<const OwnedDeterminants> owned,
             const Sector& sector, int owner);

  [[nodiscard]] const ListPartition& partition() const { return *partition_; }
  [[nodiscard]] const Sector& sector() const { return sector_; }
  [[nodiscard]] int owner() const { return owner_; }
  [[nodiscard]] const ShardView& view() const { return view_; }

  [[nodiscard]] Index size() const override { return view_.core_size + view_.fringe_size; }
  [[nodiscard]] std::vector<std::optional<Determinant>> determinants(Device& device,
                                                                     std::span<const Index> elements) const override;
  void add(Device& device, const Determinant* determinants, const double* amplitudes, Index count,
           double* vector) const override;
  void read(Device& device, const double* vector, Index first, Index count, double* amplitudes) const override;
  void randomize(Device& device, std::uint32_t seed, double* vector) const override;
  [[nodiscard]] StringWeights string_weights(Device& device, const double* vector) const override;

 private:
  std::shared_ptr<const ListPartition> partition_;
  std::shared_ptr<const OwnedDeterminants> owned_;
  Sector sector_;
  int owner_;
  ShardView view_{};
};

}  // namespace sbd
