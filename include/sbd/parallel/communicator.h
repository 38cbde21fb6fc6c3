#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "sbd/core/types.h"

namespace sbd {

enum class Reduction : std::uint8_t { sum, min, max };

/// What one rank sends to, and receives from, one peer in an exchange.
struct Message {
  int peer;
  std::span<const std::byte> send;
  std::span<std::byte> receive;
};

/// A group of ranks. Every method that moves data is collective, and takes sizes beyond 2^31.
///
/// The communicators that users make take host memory. The solver wraps them for GPU memory behind this interface.
class Communicator {
 public:
  virtual ~Communicator() = default;

  [[nodiscard]] virtual int rank() const = 0;
  [[nodiscard]] virtual int size() const = 0;
  [[nodiscard]] virtual std::string name() const = 0;

  /// Whether pointers into GPU memory may be passed.
  [[nodiscard]] virtual bool takes_gpu_memory() const = 0;

  /// The ranks that pass the same `color`, in their present order.
  [[nodiscard]] virtual std::shared_ptr<const Communicator> split(int color) const = 0;

  /// The ranks on this rank's node.
  [[nodiscard]] virtual std::shared_ptr<const Communicator> split_by_node() const = 0;

  virtual void allreduce(std::span<double> values, Reduction reduction) const = 0;
  virtual void broadcast(std::span<std::byte> bytes, int root) const = 0;

  /// Sends and receives all messages at once. There is at most one per peer, and none for this rank itself.
  virtual void exchange(std::span<const Message> messages) const = 0;

  [[nodiscard]] double reduced(double value, Reduction reduction) const {
    allreduce({&value, 1}, reduction);
    return value;
  }

  /// Gives every rank the root's elements, resizing the vector or string to hold them.
  template <class Container>
  void broadcast_resized(Container& elements, int root) const {
    std::size_t count = elements.size();
    broadcast(std::as_writable_bytes(std::span(&count, 1)), root);
    elements.resize(count);
    broadcast(std::as_writable_bytes(std::span(elements)), root);
  }

  /// Runs `work`, which must not communicate. If it throws on any rank, every rank throws the first such rank's error.
  void run_together(const std::function<void()>& work) const;
};

/// One rank alone. For MPI, see <sbd/parallel/mpi.h>.
std::shared_ptr<const Communicator> serial_communicator();

}  // namespace sbd
