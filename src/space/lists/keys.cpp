#include "space/lists/keys.h"

#include <algorithm>

#include "device/compaction.h"
#include "device/grouping.h"
#include "sbd/core/phase.h"
#include "space/lists/own_part.h"
#include "space/strings/string_numbers.h"

namespace sbd {
namespace {

struct SpellKey {
  SlabView slab;
  StringTable alpha;
  StringTable beta;
  Word* keys;

  SBD_HOST_DEVICE void operator()(Index k) const { write_key(alpha[slab[k].alpha], beta[slab[k].beta], k, keys); }
};

/// Every `step`-th string of a table.
struct SomeStrings {
  StringTable table;
  Index first;
  Index step;
  Index count;

  SBD_HOST_DEVICE StringView operator[](Index i) const { return table[first + i * step]; }
};

struct EnterString {
  SomeStrings strings;
  int orbitals;
  KeyTableView<Index> table;

  SBD_HOST_DEVICE void operator()(Index i) const {
    const PackedKey key(strings[i], orbitals);
    static_cast<void>(table.insert(key, key.hash()));
  }
};

struct PickString {
  KeyTableView<Index> table;
  int orbitals;
  Word* strings;

  [[nodiscard]] SBD_HOST_DEVICE bool is_picked(Index slot) const { return table.is_used(slot); }
  SBD_HOST_DEVICE void write(Index slot, Index place) const {
    PackedKey::unpack(table.key(slot), orbitals, 1, strings + place * words_for(orbitals));
  }
};

Buffer<Word> distinct(Device& device, const SomeStrings& strings, const StringList& like) {
  const int orbitals = like.orbitals();
  const KeyTable<Index> keys(device, orbitals,
                             std::min(static_cast<double>(strings.count), binomial(orbitals, like.electrons())));
  for_each(device, strings.count, EnterString{strings, orbitals, keys.view()});
  Buffer<Word> found(device, words_for(orbitals) *
                                 count_picked(device, keys.view().slots, PickString{keys.view(), orbitals, nullptr}));
  write_picked(device, keys.view().slots, PickString{keys.view(), orbitals, found.data()});
  return found;
}

struct CopyWord {
  StringTable strings;
  int word;
  Word* copies;
  int* order;

  SBD_HOST_DEVICE void operator()(Index k) const {
    if (word == 0) order[k] = static_cast<int>(k);
    copies[k] = strings[order[k]][word];
  }
};

Buffer<Word> ascending(Device& device, const Buffer<Word>& strings, int orbitals) {
  const int words = words_for(orbitals);
  const Buffer<int> order(device, strings.size() / words);
  Buffer<Word> sorted(device, strings.size());
  for (int word = 0; word < words; ++word) {
    for_each(device, order.size(), CopyWord{{strings.data(), words}, word, sorted.data(), order.data()});
    device.sort(sorted.data(), order.data(), order.size(), std::min(word_bits, orbitals - word * word_bits));
  }
  for_each(device, order.size(), CopyInOrder<Word>{strings.data(), order.data(), words, sorted.data()});
  return sorted;
}

/// Those that any rank has, each once and in no order.
Buffer<Word> strings_of_all(const Team& team, const SomeStrings& own, const StringList& like) {
  const Communicator& host = *team.host();
  const int words = like.words_per_string();
  Buffer<Word> strings;
  host.run_together([&] { strings = distinct(team.device(), own, like); });
  if (host.size() > 1) {
    bring_together(team, words, strings);
    host.run_together([&] {
      strings = distinct(team.device(), {{strings.data(), words}, 0, 1, strings.size() / words}, like);
    });
  }
  const Routes routes = Routes::to_all(host, strings.size() / words);
  if (routes.arriving() > max_strings) throw MemoryError("a list has at most 2^24 distinct strings per spin");
  return team.carried(routes, strings.data(), words);
}

/// A code is the position of the alpha string, followed by that of the beta string.
struct AppendPosition {
  SomeStrings strings;
  StringNumbers::View numbers;
  int bits;
  Word* codes;

  SBD_HOST_DEVICE void operator()(Index i) const { codes[i] = codes[i] << bits | numbers.of(strings[i]); }
};

struct SampleCode {
  const Word* codes;
  Index step;
  Word* samples;
  SBD_HOST_DEVICE void operator()(Index k) const { samples[k] = codes[k * step]; }
};

struct LocateCode {
  const Word* codes;
  Index count;
  const Word* wanted;
  Index* places;

  SBD_HOST_DEVICE void operator()(Index k) const {
    places[k] = first_without(Index{0}, count, [&](Index i) { return codes[i] < wanted[k]; });
  }
};

/// Sends each rank a range of the ascending codes of all. Regular samples make those equal to within an eighth.
Routes routes_by_range(const Team& team, const Buffer<Word>& codes) {
  const Communicator& host = *team.host();
  Device& device = team.device();
  const Index ranks = host.size();
  const Index step = 1 + sum_over(host, codes.size()) / (8 * ranks * ranks);
  std::vector<Word> samples;
  host.run_together([&] {
    const Buffer<Word> own(device, ceil_div(codes.size(), step));
    for_each(device, own.size(), SampleCode{codes.data(), step, own.data()});
    samples = download(device, own);
  });
  samples = gathered(host, samples);
  std::sort(samples.begin(), samples.end());
  std::vector<Word> bounds;
  for (Index rank = 0; rank < ranks; ++rank) bounds.push_back(samples[std::ssize(samples) * rank / ranks]);
  std::vector<Index> places;
  host.run_together([&] {
    const Buffer<Index> found(device, ranks);
    for_each(device, ranks, LocateCode{codes.data(), codes.size(), mirror(device, bounds).data(), found.data()});
    places = download(device, found);
  });
  places.push_back(codes.size());
  std::vector<Stretch> departures;
  for (Index rank = 0; rank < ranks; ++rank) departures.push_back({places[rank], places[rank + 1]});
  return {host, std::move(departures)};
}

struct Decode {
  const Word* codes;
  int beta_bits;
  Determinant* determinants;

  SBD_HOST_DEVICE void operator()(Index i) const {
    determinants[i] = {static_cast<int>(codes[i] >> beta_bits),
                       static_cast<int>(codes[i] & ((Word{1} << beta_bits) - 1))};
  }
};

}  // namespace

Buffer<Word> own_keys(const Team& team, const Basis& basis) {
  Device& device = team.device();
  const Stretch own = own_part(basis, *team.host());
  const int words = words_for(basis.orbitals());
  Buffer<Word> keys;
  team.host()->run_together([&] {
    keys = {device, own.size() * key_width(basis.orbitals())};
    for_each(device, own.size(),
             SpellKey{{mirror_held(device, basis, own).data(), own.begin, basis.beta().size()},
                      {mirror(device, basis.alpha().words()).data(), words},
                      {mirror(device, basis.beta().words()).data(), words},
                      keys.data()});
  });
  return keys;
}

Basis make_list(const Team& team, const Basis& like, Buffer<Word> keys) {
  const Phase phase("make list");
  const Communicator& host = *team.host();
  Device& device = team.device();
  const int orbitals = like.orbitals();
  const int words = words_for(orbitals);
  Buffer<Word> codes;
  host.run_together([&] { codes = zeros<Word>(device, keys.size() / key_width(orbitals)); });
  std::vector<StringList> lists;
  for (int side = 0; side < 2; ++side) {
    const SomeStrings halves{{keys.data(), words}, side, 2, codes.size()};
    const Buffer<Word> found = strings_of_all(team, halves, like.strings(static_cast<Spin>(side)));
    host.run_together([&] {
      const Buffer<Word> strings = ascending(device, found, orbitals);
      const Index count = lists.emplace_back(orbitals, download(device, strings)).size();
      const StringNumbers numbers(device, {strings.data(), words}, count, orbitals);
      for_each(device, codes.size(), AppendPosition{halves, numbers.view(), bits_for(count), codes.data()});
    });
  }
  keys = {};

  const int beta_bits = bits_for(lists[1].size());
  const auto sort_codes = [&] {
    device.sort(codes.data(), zeros<int>(device, codes.size()).data(), codes.size(),
                bits_for(lists[0].size()) + beta_bits);
  };
  if (host.size() > 1) {
    host.run_together(sort_codes);
    codes = team.carried(routes_by_range(team, codes), codes.data());
  }
  std::vector<Determinant> stretch;
  host.run_together([&] {
    sort_codes();
    const Buffer<Determinant> determinants(device, codes.size());
    for_each(device, codes.size(), Decode{codes.data(), beta_bits, determinants.data()});
    codes = {};
    stretch = download(device, determinants);
    stretch.erase(std::unique(stretch.begin(), stretch.end()), stretch.end());
  });
  return Basis::from_positions(lists[0], lists[1], std::move(stretch), team.host());
}

Basis united(const Team& team, std::span<const Basis> bases) {
  if (bases.size() == 1 && !bases.front().is_product()) return bases.front();
  Buffer<Word> keys;
  for (const Basis& basis : bases) {
    Buffer<Word> more = own_keys(team, basis);
    team.host()->run_together([&] { append(team.device(), keys, std::move(more)); });
  }
  return make_list(team, bases.front(), std::move(keys));
}

}  // namespace sbd
