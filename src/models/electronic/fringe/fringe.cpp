#include "models/electronic/fringe/fringe.h"

#include <algorithm>

#include "device/vector_operations.h"
#include "sbd/core/phase.h"

namespace sbd {

Fringe::Fringe(const Team& team, const ListLayout& layout, const ListStrings& strings)
    : team_(team), layout_(layout), strings_(strings), incoming_(team.device(), owners() == 1 ? 0 : longest_shard()) {
  const Phase phase("lines");
  for (int owner = 0; owner < owners(); ++owner) {
    const Shard shard = layout.partition().shard(layout.sector(), owner);
    for (const bool in_core : {true, false}) {
      for (const Spin spin : {Spin::alpha, Spin::beta}) {
        lines_.emplace_back(team.device(), layout.partition().basis(), strings.strings, spin,
                            in_core ? shard.core : shard.fringe, in_core ? 0 : static_cast<int>(shard.core.size()));
      }
    }
  }
}

Index Fringe::longest_shard() const {
  Index longest = 0;
  for (int owner = 0; owner < owners(); ++owner) longest = std::max(longest, shard_size(owner));
  return longest;
}

FringePairs Fringe::pairs(int owner) const {
  const auto among = [&](bool in_core) {
    const Lines* lines = &lines_[4 * owner + (in_core ? 0 : 2)];
    return Neighbours{strings_.strings, strings_.links, {lines[0].view(), lines[1].view()}, !in_core};
  };
  return {rows(), {among(true), among(false)}};
}

void Fringe::for_each_shard(const double* x, const std::function<void(int, const double*)>& visit) const {
  const int own = layout_.owner();
  visit(own, x);
  for (int distance = 1; distance < owners(); ++distance) {
    const int owner = (own + distance) % owners();
    pass(x, layout_.size(), (own + owners() - distance) % owners(), shard_size(owner), owner);
    visit(owner, incoming_.data());
  }
}

void Fringe::send_home(int owner, const double* addend, double* y) const {
  pass(addend, shard_size(owner), owner, layout_.size(), (2 * layout_.owner() + owners() - owner) % owners());
  scale_and_add(team_.device(), layout_.size(), 1, incoming_.data(), 1, y);
}

void Fringe::pass(const double* sent, Index sent_size, int to, Index received_size, int from) const {
  const Phase phase("pass shards");
  const int plane = team_.place().task * owners();
  const auto send = std::as_bytes(std::span(sent, sent_size));
  const auto receive = std::as_writable_bytes(std::span(incoming_.data(), received_size));
  if (to == from) return team_.all().exchange(std::array{Message{plane + to, send, receive}});
  team_.all().exchange(std::array{Message{plane + to, send, {}}, Message{plane + from, {}, receive}});
}

}  // namespace sbd
