#pragma once

#include <memory>
#include <optional>

#include "device/team.h"

namespace sbd {

/// The ranks of a job, as one of them sees its place among them.
class Ranks {
 public:
  /// Collective.
  explicit Ranks(std::shared_ptr<const Communicator> all);

  [[nodiscard]] const std::shared_ptr<const Communicator>& all() const { return all_; }
  [[nodiscard]] const Communicator& node() const { return *node_; }

  /// Whether every rank has a GPU, and it would finish so many determinants before the CPU. Collective.
  [[nodiscard]] bool gpu_pays(double determinants) const;

  /// Whether that would hold of a GPU that has yet to start, if there is one.
  [[nodiscard]] bool gpu_start_pays(double determinants) const;

  /// The GPU that falls to this rank, by its number on the node.
  [[nodiscard]] int own_gpu() const;

 private:
  [[nodiscard]] double useful_threads() const;

  std::shared_ptr<const Communicator> all_;
  std::shared_ptr<const Communicator> node_;
};

/// A rank's device and its connections to those of the other ranks, which outlive a solve. All methods are collective.
class Site {
 public:
  /// The ranks must outlive it.
  Site(const Ranks& ranks, int ordinal);
  Site(const Site&) = delete;
  Site& operator=(const Site&) = delete;
  ~Site();

  [[nodiscard]] Device& device() const { return *device_; }
  [[nodiscard]] int ordinal() const { return ordinal_of(*device_); }
  [[nodiscard]] bool is_gpu() const { return device_->gpu() != nullptr; }

  /// The least that any rank has free, when those that share a memory split it evenly.
  [[nodiscard]] Index available_bytes();

  /// Another grid ends the team of the last one.
  [[nodiscard]] Team& team(const Grid& grid);

 private:
  const Ranks& ranks_;
  std::shared_ptr<Device> device_;
  int sharers_ = 0;
  std::optional<Team> team_;
};

}  // namespace sbd
