#include "methods/pt2/reach.h"

#include <algorithm>
#include <limits>

#include "core/word_set.h"
#include "sbd/core/error.h"
#include "sbd/core/phase.h"

namespace sbd {
namespace {

Index singles_per_string(const StringList& strings) {
  return Index{strings.electrons()} * (strings.orbitals() - strings.electrons());
}

/// Calls visit(source, p, q) for every move of an electron from q to p.
template <class Visitor>
void for_each_single(const StringList& strings, Visitor visit) {
  const StringTable table{strings.words().data(), strings.words_per_string()};
  for (Index source = 0; source < strings.size(); ++source) {
    for_each_occupied(table[source], [&](int q) {
      for (int p = 0; p < strings.orbitals(); ++p) {
        if (!is_occupied(table[source].units, p)) visit(source, p, q);
      }
    });
  }
}

}  // namespace

IrrepNumbering::IrrepNumbering(std::vector<std::uint8_t> irreps_of_items, int irrep_count)
    : irreps(std::move(irreps_of_items)), places(irreps.size()) {
  members = group_by_key<int>(irrep_count, [&](auto emit) {
    for (int item = 0; item < std::ssize(irreps); ++item) emit(irreps[item], item);
  });
  for (int irrep = 0; irrep < irrep_count; ++irrep) {
    for (int place = 0; const int item : in(irrep)) places[item] = place++;
  }
}

IrrepNumbering IrrepNumbering::of_strings(const StringList& strings, const PointGroup& group) {
  std::vector<std::uint8_t> irreps;
  for (Index i = 0; i < strings.size(); ++i)
    irreps.push_back(group.irrep_of({strings[i].data(), strings.words_per_string()}));
  return {std::move(irreps), group.irreps};
}

IrrepNumbering IrrepNumbering::of_pairs(const PointGroup& group) {
  std::vector<std::uint8_t> irreps;
  for (std::size_t p = 0; p < group.orbital_irreps.size(); ++p) {
    for (std::size_t q = 0; q <= p; ++q) irreps.push_back(group.orbital_irreps[p] ^ group.orbital_irreps[q]);
  }
  return {std::move(irreps), group.irreps};
}

double Reach::bytes(const StringList& strings, double targets) {
  const auto arrivals = static_cast<double>(strings.size() * (singles_per_string(strings) + 1));
  targets = std::min({targets, arrivals, binomial(strings.orbitals(), strings.electrons())});
  return arrivals * (sizeof(int) + 2 * sizeof(Arrival)) + targets * (160 + 32 * strings.words_per_string());
}

Reach::Reach(const StringList& strings, const PointGroup& group, const IrrepNumbering& pairs)
    : strings_(strings), irreps_(group.irreps), sources_(IrrepNumbering::of_strings(strings, group)) {
  const Phase phase("single excitations");
  if (strings.size() * (singles_per_string(strings) + 1) > std::numeric_limits<int>::max()) {
    throw MemoryError("PT2 of a product takes at most 2^31 single excitations of the strings of one spin");
  }
  const int width = strings.words_per_string();
  const StringTable table{strings.words().data(), width};
  WordSet found(width);
  for (Index i = 0; i < strings.size(); ++i) found.insert(table[i].units);
  std::vector<int> found_by_move;
  found_by_move.reserve(strings.size() * singles_per_string(strings));
  for_each_single(strings, [&](Index source, int p, int q) {
    std::array<Word, max_words> string{};
    std::copy_n(table[source].units, width, string.begin());
    flip_orbital(string.data(), p);
    flip_orbital(string.data(), q);
    found_by_move.push_back(static_cast<int>(found.insert(string.data())));
  });

  std::vector<int> counts(found.size());
  for (const int number : found_by_move) ++counts[number];
  const Index levels = singles_per_string(strings) + 1;
  const Grouped<int> order = group_by_key<int>(levels * 2 * irreps_, [&](auto emit) {
    for (int number = 0; number < found.size(); ++number) {
      const int part = (number < strings.size() ? 0 : irreps_) + group.irrep_of({found[number].data(), width});
      emit((part + 1) * levels - 1 - counts[number], number);
    }
  });
  for (int part = 0; part <= 2 * irreps_; ++part) ends_.push_back(static_cast<int>(order.starts[part * levels]));
  positions_.assign(order.values.begin(), order.values.begin() + strings.size());
  std::vector<int> target_of(found.size());
  for (int target = 0; const int number : order.values) {
    target_of[number] = target++;
    words_.insert(words_.end(), found[number].begin(), found[number].end());
  }

  arrivals_ = group_by_key<Arrival>(found.size() * irreps_, [&](auto emit) {
    const int* number = found_by_move.data();
    for_each_single(strings, [&](Index source, int p, int q) {
      const int negative = move_sign(table[source], p, q) < 0 ? 1 : 0;
      emit(Index{target_of[*number++]} * irreps_ + sources_.irreps[source],
           Arrival{sources_.places[source], 2 * pairs.places[pair_index(p, q)] + negative});
    });
  });
}

}  // namespace sbd
