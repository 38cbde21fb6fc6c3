#include "parallel/routes.h"

namespace sbd {

Routes::Routes(const Communicator& host, std::vector<Stretch> departures)
    : departures_(std::move(departures)), arrivals_(departures_) {
  std::vector<Message> messages;
  for (int peer = 0; peer < host.size(); ++peer) {
    if (peer == host.rank()) continue;
    messages.push_back({peer, std::as_bytes(std::span(&departures_[peer], 1)),
                        std::as_writable_bytes(std::span(&arrivals_[peer], 1))});
  }
  host.exchange(messages);
  for (Index next = 0; Stretch & arrival : arrivals_) {
    arrival = {next, next + arrival.size()};
    next = arrival.end;
  }
}

void Routes::carry(const Communicator& ranks, const void* items, void* arrived, Index item_bytes) const {
  const auto bytes_of = [&](auto* first, const Stretch& stretch) {
    return std::span(first + stretch.begin * item_bytes, stretch.size() * item_bytes);
  };
  std::vector<Message> messages;
  for (int peer = 0; peer < ranks.size(); ++peer) {
    if (peer == ranks.rank()) continue;
    messages.push_back({peer, bytes_of(static_cast<const std::byte*>(items), to(peer)),
                        bytes_of(static_cast<std::byte*>(arrived), from(peer))});
  }
  ranks.exchange(messages);
}

}  // namespace sbd
