#include "space/lists/extension.h"

#include <algorithm>

#include "device/compaction.h"
#include "sbd/core/error.h"
#include "sbd/core/phase.h"
#include "space/strings/string_numbers.h"

namespace sbd {
namespace {

/// The strings of one spin, with repetitions: first those of the old list's strings, and then those of the new keys.
struct OldAndNew {
  StringTable old;
  Index old_count;
  StringTable halves;
  int side;

  SBD_HOST_DEVICE StringView operator[](Index i) const {
    return i < old_count ? old[i] : halves[2 * (i - old_count) + side];
  }
};

struct EnterString {
  OldAndNew strings;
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
  int* order;

  [[nodiscard]] SBD_HOST_DEVICE bool is_picked(Index slot) const { return table.is_used(slot); }
  SBD_HOST_DEVICE void write(Index slot, Index place) const {
    PackedKey::unpack(table.key(slot), orbitals, 1, strings + place * words_for(orbitals));
    order[place] = static_cast<int>(place);
  }
};

struct CopyWord {
  StringTable strings;
  const int* order;
  int word;
  Word* copies;
  int stride;

  SBD_HOST_DEVICE void operator()(Index k) const { copies[k * stride] = strings[order[k]][word]; }
};

/// Ascending.
Buffer<Word> distinct_strings(Device& device, const OldAndNew& all, Index count, const StringList& like) {
  const int orbitals = like.orbitals();
  const int words = words_for(orbitals);
  const KeyTable<Index> keys(device, orbitals,
                             std::min({static_cast<double>(count), binomial(orbitals, like.electrons())}));
  for_each(device, count, EnterString{all, orbitals, keys.view()});
  const Index distinct = count_picked(device, keys.view().slots, PickString{keys.view(), orbitals, nullptr, nullptr});
  if (distinct > max_strings) throw MemoryError("a list has at most 2^24 distinct strings per spin");
  const Buffer<Word> found(device, distinct * words);
  const Buffer<int> order(device, distinct);
  write_picked(device, keys.view().slots, PickString{keys.view(), orbitals, found.data(), order.data()});

  Buffer<Word> sorted(device, found.size());
  for (int word = 0; word < words; ++word) {
    for_each(device, distinct, CopyWord{{found.data(), words}, order.data(), word, sorted.data(), 1});
    device.sort(sorted.data(), order.data(), distinct, std::min(word_bits, orbitals - word * word_bits));
  }
  for (int word = 0; word < words; ++word) {
    for_each(device, distinct, CopyWord{{found.data(), words}, order.data(), word, sorted.data() + word, words});
  }
  return sorted;
}

/// A code is the position of the alpha string, followed by that of the beta string.
struct AppendPosition {
  const Determinant* old;
  Index old_count;
  OldAndNew strings;
  StringNumbers::View numbers;
  int bits;
  Word* codes;

  SBD_HOST_DEVICE void operator()(Index i) const {
    const Index string = i >= old_count      ? strings.old_count + i - old_count
                         : strings.side == 0 ? old[i].alpha
                                             : old[i].beta;
    codes[i] = codes[i] << bits | numbers.of(strings[string]);
  }
};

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

Basis extended(Device& device, const Basis& list, const Buffer<Word>& keys) {
  if (keys.size() == 0) return list;
  const Phase phase("extend list");
  const int words = words_for(list.orbitals());
  const Index added = keys.size() / (Index{2} * words);
  const Index size = list.size() + added;
  const Buffer<Word> codes = zeros<Word>(device, size);
  const Buffer<Determinant> old = mirror(device, list.list());
  std::vector<StringList> lists;
  for (int side = 0; side < 2; ++side) {
    const StringList& own = list.strings(static_cast<Spin>(side));
    const Buffer<Word> old_strings = mirror(device, own.words());
    const OldAndNew all{{old_strings.data(), words}, own.size(), {keys.data(), words}, side};
    const Buffer<Word> strings = distinct_strings(device, all, own.size() + added, own);
    const Index count = lists.emplace_back(own.orbitals(), download(device, strings)).size();
    const StringNumbers numbers(device, {strings.data(), words}, count, own.orbitals());
    for_each(device, size, AppendPosition{old.data(), old.size(), all, numbers.view(), bits_for(count), codes.data()});
  }
  const int beta_bits = bits_for(lists[1].size());
  device.sort(codes.data(), zeros<int>(device, size).data(), size, bits_for(lists[0].size()) + beta_bits);
  const Buffer<Determinant> determinants(device, size);
  for_each(device, size, Decode{codes.data(), beta_bits, determinants.data()});
  return Basis::from_positions(std::move(lists[0]), std::move(lists[1]), download(device, determinants));
}

}  // namespace sbd
