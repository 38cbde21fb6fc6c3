#include <array>
#include <map>
#include <mutex>

#include "device/gpu/gpu_communicator.h"
#include "sbd/gpu/nccl_utility.h"

namespace sbd {
namespace {

class NcclCommunicator final : public GpuCommunicator {
 public:
  NcclCommunicator(std::shared_ptr<const Communicator> host, const gpu::Context& context, ncclComm_t handle)
      : GpuCommunicator(std::move(host), context), handle_(handle) {}

  [[nodiscard]] std::string name() const override { return "NCCL"; }

  void allreduce(std::span<double> values, Reduction reduction) const override {
    constexpr std::array operations = {ncclSum, ncclMin, ncclMax};
    SBD_CHECK_NCCL(ncclAllReduce(values.data(), values.data(), values.size(), ncclDouble,
                                 operations[static_cast<std::size_t>(reduction)], handle_, context().stream()));
  }

  void broadcast(std::span<std::byte> bytes, int root) const override {
    SBD_CHECK_NCCL(ncclBcast(bytes.data(), bytes.size(), ncclChar, root, handle_, context().stream()));
  }

  void exchange(std::span<const Message> messages) const override {
    SBD_CHECK_NCCL(ncclGroupStart());
    for (const auto& [peer, send, receive] : messages) {
      if (!send.empty()) {
        SBD_CHECK_NCCL(ncclSend(send.data(), send.size(), ncclChar, peer, handle_, context().stream()));
      }
      if (!receive.empty()) {
        SBD_CHECK_NCCL(ncclRecv(receive.data(), receive.size(), ncclChar, peer, handle_, context().stream()));
      }
    }
    SBD_CHECK_NCCL(ncclGroupEnd());
  }

 private:
  ncclComm_t handle_;
};

using Handle = gpu::Owned<ncclComm_t, ncclCommDestroy>;

Handle connect(const Communicator& host) {
  ncclUniqueId id{};
  host.run_together([&] {
    if (host.rank() == 0) SBD_CHECK_NCCL(ncclGetUniqueId(&id));
  });
  host.broadcast(std::as_writable_bytes(std::span(&id, 1)), 0);
  ncclComm_t handle = nullptr;
  const ncclResult_t connection_status = ncclCommInitRank(&handle, host.size(), id, host.rank());
  const bool refused = host.reduced(connection_status == ncclInvalidUsage ? 1 : 0, Reduction::max) > 0;
  if (refused) return nullptr;
  host.run_together([&] { SBD_CHECK_NCCL(connection_status); });
  return Handle(handle);
}

}  // namespace

std::shared_ptr<const Communicator> nccl_communicator(const std::shared_ptr<const Communicator>& host,
                                                      const gpu::Context& context) {
  // Connecting takes longer than most solves, so a connection lasts as long as its host communicator. The map is never
  // destroyed, because CUDA may shut down before static objects do.
  using Key = std::weak_ptr<const Communicator>;
  static auto& connections = *new std::map<Key, Handle, std::owner_less<>>;
  static std::mutex mutex;
  const std::lock_guard lock(mutex);
  std::erase_if(connections, [](const auto& connection) { return connection.first.expired(); });
  if (!connections.contains(host)) connections.emplace(host, connect(*host));
  ncclComm_t handle = connections.at(host).get();
  return handle == nullptr ? nullptr : std::make_shared<NcclCommunicator>(host, context, handle);
}

}  // namespace sbd
