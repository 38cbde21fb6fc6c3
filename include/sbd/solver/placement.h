#pragma once

#include <memory>

#include "sbd/hamiltonian/subspace.h"
#include "sbd/solver/options.h"

namespace sbd {

/// The device that a rank solves on.
class Placement {
 public:
  /// Chooses the back end for so many determinants, alike on all ranks, and a GPU by node-local rank. Collective.
  Placement(const Options& options, Index determinants, std::shared_ptr<const Communicator> host);

  [[nodiscard]] Device& device() const { return *device_; }
  [[nodiscard]] const std::shared_ptr<const Communicator>& host() const { return host_; }

  /// The least that any rank has, when those that share a memory split it evenly. Collective.
  [[nodiscard]] Index available_bytes(const Options& options) const;

 private:
  std::shared_ptr<const Communicator> host_;
  std::shared_ptr<const Communicator> node_;
  std::shared_ptr<Device> device_;
};

}  // namespace sbd
