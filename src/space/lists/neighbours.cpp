#include "space/lists/neighbours.h"

#include <algorithm>

#include "core/grouped.h"
#include "device/kernels.h"
#include "sbd/core/phase.h"

namespace sbd {
namespace {

/// Its index counts words, like that of BoundRun.
struct CopyString {
  StringTable strings;
  const int* indices;
  Word* copies;

  SBD_HOST_DEVICE void operator()(Index i) const {
    const int words = strings.words_per_string;
    copies[i] = strings[indices[i / words]][static_cast<int>(i % words)];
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

StringLinks::StringLinks(Device& device, const StringList& strings) {
  const Phase phase("links");
  const StringAxis axis(strings, PointGroup::trivial(strings.orbitals()), {});
  const LinkTable table(axis, std::array{axis.all(0)});
  const auto count = static_cast<int>(strings.size());
  std::vector<Index> starts{0};
  for (const int position : axis.position_of()) starts.push_back(starts.back() + std::ssize(table.of(position, 0)));
  std::vector<Link> links(starts.back());
#pragma omp parallel for schedule(dynamic, 256)
  for (int string = 0; string < count; ++string) {
    const std::span<Link> own(links.data() + starts[string], links.data() + starts[string + 1]);
    std::ranges::copy(table.of(axis.position_of()[string], 0), own.begin());
    for (Link& link : own) link.partner = axis.string_at()[link.partner];
    std::sort(own.begin(), own.end(), [](const Link& left, const Link& right) { return left.partner < right.partner; });
  }
  starts_ = upload(device, starts);
  links_ = upload(device, links);
}

Lines::Lines(Device& device, const Basis& basis, const std::array<StringTable, 2>& strings, Spin spin,
             std::span<const Determinant> determinants, int first_element) {
  if (determinants.empty()) return;
  const bool by_alpha = spin == Spin::alpha;
  const auto size = static_cast<int>(determinants.size());
  Grouped<int> grouped = group_by_key<int>(basis.strings(spin).size(), [&](auto emit) {
    for (int k = 0; k < size; ++k) emit(by_alpha ? determinants[k].alpha : determinants[k].beta, first_element + k);
  });
  starts_ = upload(device, std::vector<int>(grouped.starts.begin(), grouped.starts.end()));
  elements_ = upload(device, grouped.values);

#pragma omp parallel for if (size >= tuning::parallel_elements)
  for (int k = 0; k < size; ++k) {
    const Determinant determinant = determinants[grouped.values[k] - first_element];
    grouped.values[k] = by_alpha ? determinant.beta : determinant.alpha;
  }
  const Buffer<int> other_indices = mirror(device, grouped.values);
  const int words = words_for(basis.orbitals());
  others_ = {device, Index{size} * words};
  for_each(device, others_.size(), CopyString{strings[by_alpha ? 1 : 0], other_indices.data(), others_.data()});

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
