#include "space/strings/runs.h"

#include "device/kernels.h"

namespace sbd {
namespace {

/// The parts of a run are the runs below it, of two bounds each, or else strings. Its index counts words.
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
    for (Index part = run * RunsView::length; part < part_count && part / RunsView::length == run; ++part) {
      any |= parts[part * strings_per_part][word];
      all &= parts[(part + 1) * strings_per_part - 1][word];
    }
    bounds[2 * run * words + word] = any;
    bounds[(2 * run + 1) * words + word] = all;
  }
};

}  // namespace

Runs::Runs(Index strings, int string_words) : strings_(strings), string_words_(string_words) {
  for (int height = 1; height <= RunsView::most_height; ++height) {
    first_[height] = static_cast<int>(all_);
    all_ += count(height);
  }
}

void Runs::fill(Device& device, const Word* strings, Word* block) const {
  const Word* parts = strings;
  for (int height = 1; height <= RunsView::most_height; ++height) {
    Word* bounds = block + Index{2} * first_[height] * string_words_;
    for_each(device, count(height) * string_words_,
             BoundRun{{parts, string_words_}, count(height - 1), height == 1 ? 1 : 2, bounds});
    parts = bounds;
  }
}

}  // namespace sbd
