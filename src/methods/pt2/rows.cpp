#include "methods/pt2/rows.h"

#include <algorithm>

#include "device/kernels.h"

namespace sbd {
namespace {

struct EnterTarget {
  StringTable targets;
  int first;
  int orbitals;
  HashRange range;
  KeyTableView<Index> table;

  SBD_HOST_DEVICE void operator()(Index k) const {
    const PackedKey key(targets[first + k], orbitals);
    if (range.contains(key.hash())) *table.insert(key, key.hash()) = 0;
  }
};

struct DescribeSingle {
  SameSpinIntegrals integrals;
  StringTable targets;
  int first;
  OutsideRow* rows;

  SBD_HOST_DEVICE void operator()(Index k) const {
    rows[k] = {integrals.diagonal(targets[first + k]), 0, 0, static_cast<int>(first + k)};
  }
};

/// Calls action(key, hash, source, element()) for the excitations of a source that keep its irrep. An item is a source
/// with two of its electrons, or with one twice.
template <class Action>
struct CoupleSource {
  SameSpinIntegrals integrals;
  StringTable list;
  const int* members;
  const std::uint8_t* irreps;
  int orbitals;
  int electrons;
  HashRange range;
  Action action;

  SBD_HOST_DEVICE void operator()(Index item) const {
    const auto source = static_cast<int>(item / pair_count(electrons));
    const StringView ket = list[members[source]];
    const auto [q, s] = nth_occupied_pair(ket, static_cast<int>(item % pair_count(electrons)));
    PackedKey key(ket, orbitals);
    key.flip(q);
    if (s != q) key.flip(s);
    for (int p = 0; p < orbitals; ++p) {
      if (is_occupied(ket.units, p)) continue;
      key.flip(p);
      if (s == q && irreps[p] == irreps[q] && range.contains(key.hash())) {
        action(key, key.hash(), source, [&] { return move_sign(ket, p, q) * integrals.single(ket, p, q); });
      }
      for (int r = 0; r < p && s != q; ++r) {
        if ((irreps[p] ^ irreps[q]) != (irreps[r] ^ irreps[s]) || is_occupied(ket.units, r)) continue;
        key.flip(r);
        if (const Word hash = key.hash(); range.contains(hash)) {
          action(key, hash, source, [&] { return double_sign(ket, p, q, r, s) * integrals.antisymmetric(p, q, r, s); });
        }
        key.flip(r);
      }
      key.flip(p);
    }
  }
};

struct CountCoupling {
  KeyTableView<Index> table;

  template <class Element>
  SBD_HOST_DEVICE void operator()(const PackedKey& key, Word hash, int /*source*/, Element /*element*/) const {
    atomic_claim(table.insert(key, hash), 1);
  }
};

/// The table now has the place of each row's next coupling, or -1 for a string of the list.
struct StoreCoupling {
  KeyTableView<Index> table;
  int* sources;
  double* values;

  template <class Element>
  SBD_HOST_DEVICE void operator()(const PackedKey& key, Word hash, int source, Element element) const {
    Index* next = table.insert(key, hash);
    if (*next < 0) return;
    const Index place = atomic_claim(next, 1);
    sources[place] = source;
    values[place] = element();
  }
};

struct CountSlot {
  KeyTableView<Index> table;
  SBD_HOST_DEVICE Sums operator()(Index slot) const {
    return {table.is_used(slot) ? 1.0 : 0.0, static_cast<double>(*table.value(slot))};
  }
};

struct OpenRow {
  SameSpinIntegrals integrals;
  KeyTableView<Index> table;
  StringNumbers::View numbers;
  int orbitals;
  Index listed;
  Index* claimed;  ///< Rows, and couplings.
  OutsideRow* rows;
  Word* strings;

  SBD_HOST_DEVICE void operator()(Index slot) const {
    if (!table.is_used(slot)) return;
    Word words[max_words];
    PackedKey::unpack(table.key(slot), orbitals, 1, words);
    const StringView string{words, words_for(orbitals)};
    const int target = numbers.of(string);
    const Index couplings = *table.value(slot);
    *table.value(slot) = -1;
    if (target >= 0 && target < listed) return;
    const Index row = atomic_claim(claimed, 1);
    *table.value(slot) = atomic_claim(claimed + 1, couplings);
    rows[row] = {integrals.diagonal(string), *table.value(slot), static_cast<int>(couplings), target};
    for (int i = 0; i < string.size(); ++i) strings[row * string.size() + i] = words[i];
  }
};

/// For each two electrons, or one, the empty orbitals that they can move to within the irrep.
double count_couplings(const StringView& string, const PointGroup& group) {
  std::array<double, max_irreps> empty{};
  std::array<double, max_irreps> occupied{};
  for (int p = 0; p < std::ssize(group.orbital_irreps); ++p) {
    (is_occupied(string.units, p) ? occupied : empty)[group.orbital_irreps[p]] += 1;
  }
  const auto pairs = [&](const std::array<double, max_irreps>& counts, int irrep) {
    double ordered = 0;
    for (int one = 0; one < group.irreps; ++one) ordered += counts[one] * (counts[one ^ irrep] - (irrep == 0 ? 1 : 0));
    return ordered / 2;
  };
  double count = 0;
  for (int irrep = 0; irrep < group.irreps; ++irrep) {
    count += occupied[irrep] * empty[irrep] + pairs(occupied, irrep) * pairs(empty, irrep);
  }
  return count;
}

}  // namespace

RowMaker::RowMaker(const Workplace& place, const PointGroup& group, const Reach& reach, Spin spin)
    : place_(place),
      reach_(reach),
      integrals_(place.integrals.view().of(spin)),
      list_(mirror(place.device(), reach.strings().words())),
      members_(mirror(place.device(), reach.sources().members.values)),
      targets_(mirror(place.device(), reach.words())),
      arrival_starts_(mirror(place.device(), reach.arrivals().starts)),
      arrivals_(mirror(place.device(), reach.arrivals().values)),
      orbital_irreps_(upload(place.device(), group.orbital_irreps)),
      numbers_(place.device(), {targets_.data(), words_for(place.orbitals())}, reach.targets(), place.orbitals()),
      couplings_(group.irreps) {
  for (int target = 0; target < reach.strings().size(); ++target) {
    couplings_[reach.sources().irreps[reach.position(target)]] += count_couplings(reach.string(target), group);
  }
}

double RowMaker::most_rows(int irrep) const {
  return std::min(couplings_[irrep] + reach_.outside(irrep).size(),
                  binomial(place_.orbitals(), reach_.strings().electrons()));
}

double RowMaker::bytes(int irrep) const {
  const double per_row = KeyTable<Index>::bytes_per_key(place_.orbitals()) + sizeof(OutsideRow) +
                         sizeof(Word) * words_for(place_.orbitals());
  return most_rows(irrep) * per_row + couplings_[irrep] * (sizeof(int) + sizeof(double));
}

RowsView RowMaker::view_of(const Rows& rows, const Word* strings) const {
  return {rows.rows.size(),
          rows.rows.data(),
          {strings, words_for(place_.orbitals())},
          rows.coupled_sources.data(),
          rows.couplings.data(),
          arrival_starts_.data(),
          arrivals_.data()};
}

Rows RowMaker::singles(int irrep) const {
  const Range range = reach_.outside(irrep);
  const StringTable targets{targets_.data(), words_for(place_.orbitals())};
  Rows rows;
  rows.rows = {place_.device(), range.size()};
  for_each(place_.device(), range.size(), DescribeSingle{integrals_, targets, range.begin, rows.rows.data()});
  rows.view = view_of(rows, targets[range.begin].units);
  return rows;
}

template <class Action>
void RowMaker::for_each_coupling(int irrep, HashRange range, Action action) const {
  const int electrons = reach_.strings().electrons();
  const CoupleSource<Action> kernel{integrals_,
                                    {list_.data(), words_for(place_.orbitals())},
                                    members_.data() + reach_.sources().members.starts[irrep],
                                    orbital_irreps_.data(),
                                    place_.orbitals(),
                                    electrons,
                                    range,
                                    action};
  for_each_task(place_.device(), Index{reach_.sources().count(irrep)} * pair_count(electrons), kernel);
}

Rows RowMaker::singles_and_doubles(int irrep, HashRange range) const {
  const Phase phase("double excitations");
  Device& device = place_.device();
  const int orbitals = place_.orbitals();
  const KeyTable<Index> keys(device, orbitals, most_rows(irrep) * range.share());
  const KeyTableView<Index> table = keys.view();
  const Range singles = reach_.outside(irrep);
  for_each(device, singles.size(),
           EnterTarget{{targets_.data(), words_for(orbitals)}, singles.begin, orbitals, range, table});
  for_each_coupling(irrep, range, CountCoupling{table});
  const Sums counts = sums_of(device, table.slots, CountSlot{table});

  Rows rows;
  rows.rows = {device, static_cast<Index>(counts.first)};
  rows.strings = {device, rows.rows.size() * words_for(orbitals)};
  rows.coupled_sources = {device, static_cast<Index>(counts.second)};
  rows.couplings = {device, rows.coupled_sources.size()};
  const Buffer<Index> claimed = zeros<Index>(device, 2);
  for_each(device, table.slots,
           OpenRow{integrals_, table, numbers_.view(), orbitals, reach_.strings().size(), claimed.data(),
                   rows.rows.data(), rows.strings.data()});
  for_each_coupling(irrep, range, StoreCoupling{table, rows.coupled_sources.data(), rows.couplings.data()});
  rows.view = view_of(rows, rows.strings.data());
  rows.view.count = download(device, claimed).front();
  return rows;
}

}  // namespace sbd
