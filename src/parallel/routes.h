// Arrays that are spread over ranks, and how their parts change hands.
#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "sbd/parallel/communicator.h"

namespace sbd {

/// Consecutive items of an array.
struct Stretch {
  Index begin = 0;
  Index end = 0;

  [[nodiscard]] Index size() const { return end - begin; }

  /// The part that lies in another one too. It lies in this one even if it is empty.
  [[nodiscard]] Stretch within(const Stretch& other) const {
    return {std::clamp(other.begin, begin, end), std::clamp(other.end, begin, end)};
  }
  [[nodiscard]] Stretch counted_from(Index first) const { return {begin - first, end - first}; }

  template <class Items>
  [[nodiscard]] auto of(Items&& items) const {
    return std::span(items).subspan(begin, size());
  }
};

inline Stretch even_part(Index items, int rank, int ranks) {
  return {items * rank / ranks, items * (rank + 1) / ranks};
}
inline Stretch even_part(Index items, const Communicator& ranks) {
  return even_part(items, ranks.rank(), ranks.size());
}

/// Collective.
inline Index sum_over(const Communicator& ranks, Index count) {
  return static_cast<Index>(ranks.reduced(static_cast<double>(count), Reduction::sum));
}
inline Index most_over(const Communicator& ranks, Index count) {
  return static_cast<Index>(ranks.reduced(static_cast<double>(count), Reduction::max));
}

/// Which stretch of its items a rank sends to each rank, itself included. They arrive in the order of their senders.
class Routes {
 public:
  /// Collective.
  Routes(const Communicator& host, std::vector<Stretch> departures);

  /// All of them go to every rank.
  static Routes to_all(const Communicator& host, Index items) {
    return {host, std::vector(host.size(), Stretch{0, items})};
  }

  [[nodiscard]] Index arriving() const { return arrivals_.back().end; }
  [[nodiscard]] const Stretch& to(int rank) const { return departures_[rank]; }
  [[nodiscard]] const Stretch& from(int rank) const { return arrivals_[rank]; }

  /// Moves all but what stays on this rank. `ranks` are the same ones, for the memory that the items are in.
  /// Collective.
  void carry(const Communicator& ranks, const void* items, void* arrived, Index item_bytes) const;

  /// What arrives of items in the host's memory. Collective.
  template <class T>
  [[nodiscard]] std::vector<T> carried(const Communicator& host, const std::vector<T>& items) const {
    std::vector<T> arrived;
    host.run_together([&] { arrived.resize(arriving()); });
    std::copy_n(items.begin() + to(host.rank()).begin, to(host.rank()).size(),
                arrived.begin() + from(host.rank()).begin);
    carry(host, items.data(), arrived.data(), sizeof(T));
    return arrived;
  }

 private:
  std::vector<Stretch> departures_;
  std::vector<Stretch> arrivals_;
};

/// The items of all ranks, in their order. Collective.
template <class T>
std::vector<T> gathered(const Communicator& host, const std::vector<T>& items) {
  return Routes::to_all(host, std::ssize(items)).carried(host, items);
}

}  // namespace sbd
