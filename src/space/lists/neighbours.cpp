#include "space/lists/neighbours.h"

#include <algorithm>

#include "core/bisection.h"
#include "device/kernels.h"
#include "sbd/core/phase.h"
#include "space/strings/string_numbers.h"

namespace sbd {
namespace {

/// Counts a string's links or, given their places, lists them. A string falls most if its highest electron moves to its
/// lowest hole, so these loops meet the partners in ascending order.
struct LinkString {
  StringTable strings;
  StringNumbers::View numbers;
  Index* starts;
  Link* links;

  SBD_HOST_DEVICE void operator()(Index i) const {
    const StringView string = strings[i];
    PackedKey key(string, numbers.orbitals);
    Index count = 0;
    const auto try_move = [&](int p, int q) {
      const int partner = numbers.of_moved(key, p, q);
      if (partner < 0) return;
      if (links != nullptr) {
        links[starts[i] + count] = {partner, static_cast<std::uint8_t>(p), static_cast<std::uint8_t>(q),
                                    static_cast<std::int8_t>(move_sign(string, p, q))};
      }
      ++count;
    };
    std::uint8_t occupied[max_orbitals];
    int electrons = 0;
    for_each_occupied(string, [&](int q) { occupied[electrons++] = static_cast<std::uint8_t>(q); });
    for (int k = electrons - 1; k >= 0; --k) {
      for (int p = 0; p < occupied[k]; ++p) {
        if (!is_occupied(string.units, p)) try_move(p, occupied[k]);
      }
    }
    for (int p = 0, below = 0; p < numbers.orbitals; ++p) {
      if (is_occupied(string.units, p)) {
        ++below;
        continue;
      }
      for (int k = below - 1; k >= 0; --k) try_move(p, occupied[k]);
    }
    if (links == nullptr) starts[i + 1] = count;
  }
};

struct NameLine {
  const Determinant* determinants;
  bool by_alpha;
  int first_element;
  Word* lines;
  int* elements;

  SBD_HOST_DEVICE void operator()(Index k) const {
    lines[k] = by_alpha ? determinants[k].alpha : determinants[k].beta;
    elements[k] = first_element + static_cast<int>(k);
  }
};

struct StartLine {
  const Word* lines;
  int entries;
  int* starts;

  SBD_HOST_DEVICE void operator()(Index line) const {
    starts[line] = first_without(0, entries, [&](int k) { return static_cast<Index>(lines[k]) < line; });
  }
};

/// Its index counts words, like that of BoundRun.
struct CopyOtherString {
  NameLine named;
  StringTable strings;
  Word* copies;

  SBD_HOST_DEVICE void operator()(Index i) const {
    const int words = strings.words_per_string;
    const Determinant determinant = named.determinants[named.elements[i / words] - named.first_element];
    copies[i] = strings[named.by_alpha ? determinant.beta : determinant.alpha][static_cast<int>(i % words)];
  }
};

/// The parts of a run are the runs below it, of two strings each, or else entries, of one.
struct BoundRun {
  StringTable parts;
  Index part_count;
  int strings_per_part;
  Word* bounds;

  SBD_HOST_DEVICE void operator()(Index i) const {
    const int words = parts.words_per_string;
    const Index run = i / words;
    const auto word = static_cast<int>(i % words);
    Word any = 0;
    Word all = ~Word{0};
    for (Index part = run * LinesView::run_length; part < part_count && part / LinesView::run_length == run; ++part) {
      any |= parts[part * strings_per_part][word];
      all &= parts[(part + 1) * strings_per_part - 1][word];
    }
    bounds[2 * run * words + word] = any;
    bounds[(2 * run + 1) * words + word] = all;
  }
};

}  // namespace

StringLinks::StringLinks(Device& device, const StringList& list, const StringTable& strings)
    : starts_(zeros<Index>(device, list.size() + 1)) {
  const Phase phase("links");
  const StringNumbers numbers(device, strings, list.size(), list.orbitals());
  for_each_task(device, list.size(), LinkString{strings, numbers.view(), starts_.data(), nullptr});
  device.accumulate(starts_.data(), starts_.size());
  links_ = {device, download(device, starts_.data() + list.size(), 1).front()};
  if (links_.size() > 0)
    for_each_task(device, list.size(), LinkString{strings, numbers.view(), starts_.data(), links_.data()});
}

Lines::Lines(Device& device, const Basis& basis, const std::array<StringTable, 2>& strings, Spin spin,
             std::span<const Determinant> determinants, int first_element) {
  if (determinants.empty()) return;
  const bool by_alpha = spin == Spin::alpha;
  const auto size = static_cast<int>(determinants.size());
  const Buffer<Determinant> listed = mirror(device, determinants);
  const Buffer<Word> lines(device, size);
  elements_ = {device, size};
  const NameLine named{listed.data(), by_alpha, first_element, lines.data(), elements_.data()};
  for_each(device, size, named);
  if (!by_alpha) device.sort(lines.data(), elements_.data(), size, bits_for(basis.beta().size()));
  starts_ = {device, basis.strings(spin).size() + 1};
  for_each(device, starts_.size(), StartLine{lines.data(), size, starts_.data()});
  const int words = words_for(basis.orbitals());
  others_ = {device, Index{size} * words};
  for_each(device, others_.size(), CopyOtherString{named, strings[by_alpha ? 1 : 0], others_.data()});

  const auto runs = [&](int height) { return ceil_div(size, Index{1} << LinesView::run_bits * height); };
  Index all_runs = 0;
  for (int height = 1; height <= LinesView::most_height; ++height) {
    view_.first_run[height] = static_cast<int>(all_runs);
    all_runs += runs(height);
  }
  bounds_ = {device, 2 * all_runs * words};
  const Word* parts = others_.data();
  for (int height = 1; height <= LinesView::most_height; ++height) {
    Word* bounds = bounds_.data() + Index{2} * view_.first_run[height] * words;
    for_each(device, runs(height) * words, BoundRun{{parts, words}, runs(height - 1), height == 1 ? 1 : 2, bounds});
    parts = bounds;
  }
  view_ = {starts_.data(), elements_.data(), {others_.data(), words}, {bounds_.data(), words}, view_.first_run};
}

double Lines::bytes(const Basis& basis, Index determinants) {
  if (determinants == 0) return 0;
  constexpr double strings_per_entry = 1 + 2.0 / (LinesView::run_length - 1);
  const double per_entry = sizeof(int) + strings_per_entry * sizeof(Word) * words_for(basis.orbitals());
  return 2 * per_entry * static_cast<double>(determinants) +
         static_cast<double>(basis.alpha().size() + basis.beta().size()) * sizeof(int);
}

}  // namespace sbd
