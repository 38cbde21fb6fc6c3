#include "sbd/io/samples.h"

#include <algorithm>

#include "io/text/shot_census.h"
#include "io/text/shots.h"

namespace sbd::io {
namespace {

/// The strings of one or both spins, with their counts. An item has `words` words.
struct Tally {
  std::size_t words;
  std::vector<Word> items;
  std::vector<double> counts;

  void add(std::span<const Word> item, double count) {
    items.insert(items.end(), item.begin(), item.end());
    counts.push_back(count);
  }
  [[nodiscard]] std::span<const Word> operator[](std::size_t k) const { return {&items[k * words], words}; }

  /// The words of the `limit` most frequent items, or of all for a limit of 0. Among equals, smaller integers win.
  [[nodiscard]] std::vector<Word> most_frequent(Index limit) const {
    if (limit == 0) return items;
    struct Total {
      std::span<const Word> item;
      double count;
    };
    std::vector<Total> shots(counts.size());
    for (std::size_t k = 0; k < shots.size(); ++k) shots[k] = {(*this)[k], counts[k]};
    std::ranges::stable_sort(shots, [](const Total& left, const Total& right) {
      return std::lexicographical_compare(left.item.rbegin(), left.item.rend(), right.item.rbegin(), right.item.rend());
    });
    std::vector<Total> totals;
    for (const Total& shot : shots) {
      if (totals.empty() || !std::ranges::equal(totals.back().item, shot.item)) totals.push_back({shot.item, 0});
      totals.back().count += shot.count;
    }
    std::ranges::stable_sort(totals, std::greater{}, &Total::count);
    totals.resize(std::min(std::ssize(totals), limit));
    std::vector<Word> kept;
    for (const Total& total : totals) kept.insert(kept.end(), total.item.begin(), total.item.end());
    return kept;
  }
};

/// The words of the alpha string, followed by those of the beta string.
Bits split_halves(const Bits& shot, int orbitals) {
  Bits halves{};
  for (int p = 0; p < orbitals; ++p) {
    if (is_occupied(shot.data(), p)) flip_orbital(halves.data(), p);
    if (is_occupied(shot.data(), orbitals + p)) flip_orbital(&halves[words_for(orbitals)], p);
  }
  return halves;
}

/// The shots that have the right electron counts.
Tally read_valid_shots(const std::filesystem::path& path, BitWidth width, Electrons electrons, Remarks& remarks) {
  const std::size_t words = words_for(width.orbitals);
  Tally valid{2 * words, {}, {}};
  ShotCensus census(electrons);
  const ShotVisitor visit = [&](const Bits& shot, double count) {
    const Bits halves = split_halves(shot, width.orbitals);
    const Electrons found{count_electrons({halves.data(), words}), count_electrons({&halves[words], words})};
    census.add(shot, found, count);
    if (found == electrons && count > 0) valid.add({halves.data(), 2 * words}, count);
  };
  if (auto stream = open_text(path); holds_json(*stream)) {
    read_json_shots(*stream, width, visit);
  } else {
    TextFile file(std::move(stream));
    read_text_shots(file, width, visit, remarks);
  }
  census.report({path.native()}, remarks);
  return valid;
}

Basis list_basis(const Tally& shots, int orbitals, Index limit) {
  const std::vector<Word> kept = shots.most_frequent(limit);
  std::array<std::vector<Word>, 2> strings;
  for (std::size_t k = 0; k < kept.size(); ++k) strings[k / words_for(orbitals) % 2].push_back(kept[k]);
  return Basis::from_determinants(orbitals, strings[0], strings[1]);
}

Basis product_basis(const Tally& shots, int orbitals, bool merge, Index limit) {
  const std::size_t words = words_for(orbitals);
  Tally alpha{words, {}, {}};
  Tally beta{words, {}, {}};
  for (std::size_t k = 0; k < shots.counts.size(); ++k) {
    alpha.add(shots[k].first(words), shots.counts[k]);
    (merge ? alpha : beta).add(shots[k].last(words), shots.counts[k]);
  }
  const StringList strings(orbitals, alpha.most_frequent(limit));
  return merge ? Basis(strings) : Basis(strings, {orbitals, beta.most_frequent(limit)});
}

}  // namespace

Basis read_samples(const std::filesystem::path& path, int orbitals, Electrons electrons, const SampleOptions& options,
                   Remarks& remarks) {
  if (options.max_strings < 0) {
    throw InputError(fmt::format("max_strings is {}; it cannot be negative", options.max_strings));
  }
  const Tally shots = read_valid_shots(path, BitWidth(orbitals, 2), electrons, remarks);
  if (options.basis == SampleBasis::determinants) return list_basis(shots, orbitals, options.max_strings);
  const bool merge = options.basis == SampleBasis::merged && electrons.alpha == electrons.beta;
  return product_basis(shots, orbitals, merge, options.max_strings);
}

}  // namespace sbd::io
