#include "models/electronic/fringe/fringe.h"

#include <algorithm>

#include "device/vector_operations.h"
#include "sbd/core/phase.h"

namespace sbd {

Fringe::Fringe(const Team& team, const ListLayout& layout, const ListStrings& strings)
    : team_(team), layout_(layout), strings_(strings) {
  const Phase phase("lines");
  Device& device = team.device();
  const ShardView& shard = layout.view();
  const ShardLines lines = lines_of(layout.owner());
  own_lines_ = {device, lines.words()};
  lines.core.fill(device, strings.strings, shard.determinants, 0, own_lines_.data());
  lines.fringe.fill(device, strings.strings, shard.fringe(), static_cast<int>(shard.core_size),
                    own_lines_.data() + lines.core.words());
  if (owners() == 1) return;
  Index most_words = 0;
  for (int owner = 0; owner < owners(); ++owner) most_words = std::max(most_words, lines_of(owner).words());
  visiting_lines_ = {device, most_words};
  visitors_ = {device, longest_shard()};
  incoming_ = {device, longest_shard()};
}

Index Fringe::longest_shard() const {
  Index longest = 0;
  for (int owner = 0; owner < owners(); ++owner) longest = std::max(longest, shard_size(owner));
  return longest;
}

FringePairs Fringe::pairs(int owner) const {
  const Word* block = (owner == layout_.owner() ? own_lines_ : visiting_lines_).data();
  const ShardLines lines = lines_of(owner);
  return {rows(),
          {Neighbours{strings_.strings, strings_.links, lines.core.view(block), false},
           Neighbours{strings_.strings, strings_.links, lines.fringe.view(block + lines.core.words()), true}}};
}

template <class T>
void Fringe::pass(const T* sent, Index sent_size, int to, T* received, Index received_size, int from) const {
  const Phase phase("pass shards");
  const int plane = team_.place().task * owners();
  const auto send = std::as_bytes(std::span(sent, sent_size));
  const auto receive = std::as_writable_bytes(std::span(received, received_size));
  if (to == from) return team_.all().exchange(std::array{Message{plane + to, send, receive}});
  team_.all().exchange(std::array{Message{plane + to, send, {}}, Message{plane + from, {}, receive}});
}

void Fringe::for_each_shard(const double* x, Luggage luggage,
                            const std::function<void(int, const double*)>& visit) const {
  const int own = layout_.owner();
  visit(own, x);
  for (int distance = 1; distance < owners(); ++distance) {
    const int owner = (own + distance) % owners();
    const int host = (own + owners() - distance) % owners();
    pass(x, layout_.size(), host, incoming_.data(), shard_size(owner), owner);
    if (luggage >= Luggage::determinants)
      pass(layout_.view().determinants, layout_.size(), host, visitors_.data(), shard_size(owner), owner);
    if (luggage >= Luggage::lines)
      pass(own_lines_.data(), own_lines_.size(), host, visiting_lines_.data(), lines_of(owner).words(), owner);
    visit(owner, incoming_.data());
  }
}

void Fringe::send_home(int owner, const double* addend, double* y) const {
  pass(addend, shard_size(owner), owner, incoming_.data(), layout_.size(),
       (2 * layout_.owner() + owners() - owner) % owners());
  scale_and_add(team_.device(), layout_.size(), 1, incoming_.data(), 1, y);
}

Index fringe_traffic(const ListPartition& partition, const Sector& sector, int owner, const Grid& grid,
                     Luggage luggage) {
  const Index size = partition.shard(sector, owner).size();
  const Index passed = size + (luggage >= Luggage::determinants ? size : 0) +
                       (luggage >= Luggage::lines ? ShardLines(partition, sector, owner).words() : 0);
  const Index numbers = (partition.owners() - 1) * passed + partition.whole(sector).size() - size;
  return numbers * Index{sizeof(double)} + allreduce_traffic(size, grid.tasks);
}

}  // namespace sbd
