#include "methods/selection/scored_keys.h"

#include <bit>
#include <cmath>

#include "device/compaction.h"
#include "device/grouping.h"
#include "sbd/core/phase.h"

namespace sbd {
namespace {

struct PickEntry {
  KeyTableView<double> table;
  int orbitals;
  Infinite infinite;
  Word* words;
  double* values;

  [[nodiscard]] SBD_HOST_DEVICE bool is_picked(Index slot) const {
    return table.is_used(slot) && (infinite == Infinite::kept || *table.value(slot) != HUGE_VAL);
  }
  SBD_HOST_DEVICE void write(Index slot, Index place) const {
    PackedKey::unpack(table.key(slot), orbitals, 2, words + place * key_width(orbitals));
    values[place] = *table.value(slot);
  }

  /// Counts all keys, and those that it picks.
  SBD_HOST_DEVICE Sums operator()(Index slot) const {
    return {table.is_used(slot) ? 1.0 : 0.0, is_picked(slot) ? 1.0 : 0.0};
  }
};

struct SquareValue {
  double* values;
  SBD_HOST_DEVICE void operator()(Index k) const { values[k] *= values[k]; }
};

struct MergeKey {
  StringTable halves;
  const double* values;
  int orbitals;
  Reduction reduction;
  KeyTableView<double> table;

  SBD_HOST_DEVICE void operator()(Index k) const {
    const PackedKey key = packed(halves[2 * k], halves[2 * k + 1], orbitals);
    double* value = table.insert(key, key.hash());
    reduction == Reduction::sum ? atomic_add(value, values[k]) : atomic_max(value, values[k]);
  }
};

/// The keys that are not taken yet, fit into the room, and rank from a bar up. Spin partners have equal values, so keys
/// rank by the leading bits of their values, and then by a hash code.
struct Contenders {
  static constexpr int hash_bits = 24;
  const Word* words;
  const double* values;
  const double* sizes;
  int width;
  bool* taken;
  double room;
  Word bar;

  /// The size of a key if it is one of them, or 0.
  SBD_HOST_DEVICE Sums operator()(Index k) const {
    const double size = sizes == nullptr ? 1 : sizes[k];
    const Word leading = reinterpret_cast<const Word*>(values)[k] >> hash_bits;
    if (leading < bar >> hash_bits || taken[k] || size > room) return {};
    if (leading > bar >> hash_bits) return {size};
    return {(leading << hash_bits | hash_of(words + k * width, width) >> (word_bits - hash_bits)) >= bar ? size : 0};
  }
};

struct TakeContender {
  Contenders contenders;

  SBD_HOST_DEVICE void operator()(Index k) const {
    if (contenders(k).first > 0) contenders.taken[k] = true;
  }
};

struct PickTaken {
  Contenders all;
  Word* words;
  double* values;

  [[nodiscard]] SBD_HOST_DEVICE bool is_picked(Index k) const { return all.taken[k]; }
  SBD_HOST_DEVICE void write(Index k, Index place) const {
    for (int i = 0; i < all.width; ++i) words[place * all.width + i] = all.words[k * all.width + i];
    values[place] = all.values[k];
  }
};

/// Sets the lowest bar at which the contenders fit together, and returns their size.
double lower_bar_to_fit(const Team& team, Index count, Contenders& contenders) {
  const auto size_from = [&](Word bar) {
    contenders.bar = bar;
    return team.host()->reduced(sums_of(team.device(), count, contenders).first, Reduction::sum);
  };
  if (const double all = size_from(0); all <= contenders.room) return all;
  Word too_low = 0;
  Word high_enough = std::bit_cast<Word>(HUGE_VAL) + (Word{1} << Contenders::hash_bits);
  while (too_low + 1 < high_enough) {
    const double size = size_from(too_low + (high_enough - too_low) / 2);
    if (size == contenders.room) return size;
    (size > contenders.room ? too_low : high_enough) = contenders.bar;
  }
  return size_from(high_enough);
}

}  // namespace

void append(const Team& team, ScoredKeys& keys, ScoredKeys more) {
  team.host()->run_together([&] {
    append(team.device(), keys.words, std::move(more.words));
    append(team.device(), keys.values, std::move(more.values));
  });
}

void square_values(Device& device, ScoredKeys& keys) {
  for_each(device, keys.count(), SquareValue{keys.values.data()});
}

ScoredKeys entries_of(const Team& team, int orbitals, const KeyTableView<double>& table, Infinite infinite) {
  const Phase phase("collect");
  Device& device = team.device();
  ScoredKeys keys;
  team.host()->run_together([&] {
    const Sums counts = sums_of(device, table.slots, PickEntry{table, orbitals, infinite, nullptr, nullptr});
    if (static_cast<Index>(counts.first) == table.slots) throw Error("the table of determinants is full");
    const auto count = static_cast<Index>(counts.second);
    keys = {{device, count * key_width(orbitals)}, {device, count}};
    write_picked(device, table.slots, PickEntry{table, orbitals, infinite, keys.words.data(), keys.values.data()});
  });
  return keys;
}

ScoredKeys merged(const Team& team, int orbitals, ScoredKeys keys, Reduction reduction, Infinite infinite) {
  const Phase phase("merge");
  bring_together(team, key_width(orbitals), keys.words, &keys.values);
  std::optional<KeyTable<double>> table;
  team.host()->run_together([&] { table.emplace(team.device(), 2 * orbitals, static_cast<double>(keys.count())); });
  const KeyTableView<double> view = table.value().view();
  for_each(team.device(), keys.count(),
           MergeKey{{keys.words.data(), words_for(orbitals)}, keys.values.data(), orbitals, reduction, view});
  keys = {};
  return entries_of(team, orbitals, view, infinite);
}

// Each round ends at a key that does not fit, so the next has only smaller ones.
void keep_best(const Team& team, int orbitals, ScoredKeys& keys, Index room, const double* sizes) {
  const Communicator& host = *team.host();
  const Phase phase("keep best");
  Device& device = team.device();
  Buffer<bool> taken;
  host.run_together([&] { taken = zeros<bool>(device, keys.count()); });
  Contenders contenders{keys.words.data(), keys.values.data(),        sizes, key_width(orbitals),
                        taken.data(),      static_cast<double>(room), 0};
  while (contenders.room > 0) {
    const double size = lower_bar_to_fit(team, keys.count(), contenders);
    if (size == 0) break;
    for_each(device, keys.count(), TakeContender{contenders});
    contenders.room -= size;
  }
  host.run_together([&] {
    const Index count = count_picked(device, keys.count(), PickTaken{contenders, nullptr, nullptr});
    ScoredKeys kept{{device, count * contenders.width}, {device, count}};
    write_picked(device, keys.count(), PickTaken{contenders, kept.words.data(), kept.values.data()});
    keys = std::move(kept);
  });
}

}  // namespace sbd
