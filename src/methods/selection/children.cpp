#include "methods/selection/children.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

#include "device/compaction.h"

namespace sbd {
namespace {

/// A cutoff from `least` up at which there are roughly so many excitations, or `least` if it has not far more.
double cutoff_for_count(const Workplace& place, const Parents& parents, double least, double excitations) {
  if (parents.count_above(least, true) < 3 * excitations) return least;
  double low = std::max(least, 1e-14 * place.unit);
  for (double high = 10 * place.unit; high > 1.5 * low;) {
    const double middle = std::sqrt(low * high);
    (parents.count_above(middle, true) > excitations ? low : high) = middle;
  }
  return low;
}

/// Spin partners have equal values. So children rank by the leading bits of their values, and then by a hash code.
struct PickAbove {
  static constexpr int hash_bits = 24;
  const Word* words;
  const double* values;
  int width;
  Word bar;
  Word* kept_words;
  double* kept_values;

  [[nodiscard]] SBD_HOST_DEVICE bool is_picked(Index k) const {
    const Word leading = reinterpret_cast<const Word*>(values)[k] >> hash_bits;
    if (leading != bar >> hash_bits) return leading > bar >> hash_bits;
    Word code = 0;
    for (int i = 0; i < width; ++i) code = scrambled_bits(code ^ words[k * width + i]);
    return (leading << hash_bits | code >> (word_bits - hash_bits)) >= bar;
  }
  SBD_HOST_DEVICE void write(Index k, Index place) const {
    for (int i = 0; i < width; ++i) kept_words[place * width + i] = words[k * width + i];
    kept_values[place] = values[k];
  }
};

/// Leaves at most `most` over all ranks. Collective.
void prune(const Workplace& place, Children& children, Index most) {
  Device& device = place.device();
  const auto in_all = [&](Index own) {
    return static_cast<Index>(place.ranks().reduced(static_cast<double>(own), Reduction::sum));
  };
  if (in_all(children.count()) <= most) return;
  const Phase phase("rank children");
  PickAbove picker{children.words.data(), children.values.data(), 2 * words_for(place.orbitals()), 0, nullptr, nullptr};
  Word too_low = 0;
  Word high_enough = std::bit_cast<Word>(HUGE_VAL);
  while (too_low + 1 < high_enough) {
    picker.bar = too_low + (high_enough - too_low) / 2;
    const Index count = in_all(count_picked(device, children.count(), picker));
    (count > most ? too_low : high_enough) = picker.bar;
    if (count == most) break;
  }
  picker.bar = high_enough;
  place.ranks().run_together([&] {
    const Index count = count_picked(device, children.count(), picker);
    Children kept{{device, count * picker.width}, {device, count}};
    picker.kept_words = kept.words.data();
    picker.kept_values = kept.values.data();
    write_picked(device, children.count(), picker);
    children = std::move(kept);
  });
}

template <class T>
void append(Device& device, Buffer<T>& buffer, Buffer<T> more) {
  std::swap(buffer, more);
  if (more.size() == 0) return;
  Buffer<T> both(device, buffer.size() + more.size());
  copy(device, more.data(), more.size(), both.data());
  copy(device, buffer.data(), buffer.size(), both.data() + more.size());
  buffer = std::move(both);
}

/// The elements of all ranks, in their order.
template <class T>
void gather(const Workplace& place, Buffer<T>& buffer) {
  const Communicator& ranks = place.ranks();
  if (ranks.size() == 1) return;
  std::vector<double> sizes(ranks.size());
  sizes[ranks.rank()] = static_cast<double>(buffer.size());
  ranks.allreduce(sizes, Reduction::sum);
  Buffer<T> all;
  ranks.run_together([&] { all = {place.device(), static_cast<Index>(std::reduce(sizes.begin(), sizes.end()))}; });
  T* next = all.data();
  for (int rank = 0; rank < ranks.size(); ++rank) {
    const std::span part(next, static_cast<std::size_t>(sizes[rank]));
    if (rank == ranks.rank()) copy(place.device(), buffer.data(), buffer.size(), next);
    if (!part.empty()) place.team.all().broadcast(std::as_writable_bytes(part), rank);
    next += part.size();
  }
  buffer = std::move(all);
}

}  // namespace

// Where far more children pass the cutoff than are wanted, a higher one finds the same best ones at less cost.
Children best_children(const Workplace& place, const Parents& parents, const SweepRule& rule, Index most) {
  const Index bytes = place.bytes_beside(Parents::bytes(parents.list()), "the expansion of this list") / 4;
  for (double excitations = 16 * (static_cast<double>(parents.list().size()) + static_cast<double>(most)) + 1e4;;
       excitations *= 4) {
    SweepRule trial = rule;
    trial.cutoff = cutoff_for_count(place, parents, rule.cutoff, excitations);
    Children best;
    double found = 0;
    sweep_children(place, parents, trial, bytes, [&](Children more) {
      found += static_cast<double>(more.count());
      place.ranks().run_together([&] {
        append(place.device(), best.words, std::move(more.words));
        append(place.device(), best.values, std::move(more.values));
      });
      prune(place, best, most);
    });
    if (trial.cutoff > rule.cutoff && place.ranks().reduced(found, Reduction::sum) < static_cast<double>(most))
      continue;
    gather(place, best.words);
    gather(place, best.values);
    return best;
  }
}

}  // namespace sbd
