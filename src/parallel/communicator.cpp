#include "sbd/parallel/communicator.h"

#include <exception>
#include <new>

#include "sbd/core/error.h"

namespace sbd {
namespace {

class SerialCommunicator final : public Communicator {
 public:
  [[nodiscard]] int rank() const override { return 0; }
  [[nodiscard]] int size() const override { return 1; }
  [[nodiscard]] std::string name() const override { return "none"; }
  [[nodiscard]] bool takes_gpu_memory() const override { return true; }
  [[nodiscard]] std::shared_ptr<const Communicator> split(int /*color*/) const override {
    return serial_communicator();
  }
  [[nodiscard]] std::shared_ptr<const Communicator> split_by_node() const override { return serial_communicator(); }
  void allreduce(std::span<double> /*values*/, Reduction /*reduction*/) const override {}
  void broadcast(std::span<std::byte> /*bytes*/, int /*root*/) const override {}
  void exchange(std::span<const Message> /*messages*/) const override {}
};

}  // namespace

std::shared_ptr<const Communicator> serial_communicator() { return std::make_shared<SerialCommunicator>(); }

void Communicator::run_together(const std::function<void()>& work) const {
  std::string failure;  // A letter for the error's type, then its message.
  try {
    work();
  } catch (const InputError& error) {
    failure = std::string("I") + error.what();
  } catch (const MemoryError& error) {
    failure = std::string("M") + error.what();
  } catch (const BackendError& error) {
    failure = std::string("B") + error.what();
  } catch (const std::bad_alloc&) {
    failure = "Mout of host memory";
  } catch (const std::exception& error) {
    failure = std::string("E") + error.what();
  }
  const int first = static_cast<int>(reduced(failure.empty() ? size() : rank(), Reduction::min));
  if (first == size()) return;

  broadcast_resized(failure, first);
  const std::string message = (first == 0 ? "" : "rank " + std::to_string(first) + ": ") + failure.substr(1);
  if (failure[0] == 'I') throw InputError(message);
  if (failure[0] == 'M') throw MemoryError(message);
  if (failure[0] == 'B') throw BackendError(message);
  throw Error(message);
}

}  // namespace sbd
