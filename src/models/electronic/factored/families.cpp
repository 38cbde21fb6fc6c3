#include "models/electronic/factored/families.h"

#include <limits>

#include "core/bisection.h"
#include "device/kernels.h"
#include "sbd/core/error.h"

namespace sbd {
namespace {

/// Tells what the number of a member means.
struct MemberNumbers {
  AxisView axis;
  int first;
  Particles particles;

  [[nodiscard]] SBD_HOST_DEVICE int position(int number) const { return first + number / particles.families(); }

  /// Writes the particles of its parent.
  SBD_HOST_DEVICE std::uint16_t code(int number, Word* parent) const {
    const int words = axis.strings.words_per_string;
    const bool is_padding = axis.is_padding(position(number));
    for (int i = 0; i < words; ++i) {
      const int bits = particles.orbitals - i * word_bits;
      const Word all = bits < word_bits ? (Word{1} << bits) - 1 : ~Word{0};
      parent[i] = is_padding ? all : axis.strings[position(number)][i] ^ (particles.are_holes ? all : 0);
    }
    if (is_padding) return 0;
    const auto [below_high, low] = nth_pair(number % particles.families());
    const int p = nth_occupied(StringView{parent, words}, low);
    const int q = nth_occupied(StringView{parent, words}, below_high + 1);
    flip_orbital(parent, p);
    flip_orbital(parent, q);

    // A string of holes has the phase -1 to the sum of their orbitals. That of the parent cancels.
    const int parity = low + below_high + (particles.are_holes ? p + q : 0);
    return static_cast<std::uint16_t>(2 * pair_index(q - 1, p) + parity % 2);
  }
};

struct NameParent {
  MemberNumbers numbers;
  int word;
  int* order;
  Word* keys;

  SBD_HOST_DEVICE void operator()(Index k) const {
    if (word == 0) order[k] = static_cast<int>(k);
    Word parent[max_words];
    numbers.code(order[k], parent);
    keys[k] = parent[word];
  }
};

struct MarkEldest {
  MemberNumbers numbers;
  const int* order;
  const Word* last_words;
  Index* marks;

  SBD_HOST_DEVICE void operator()(Index k) const {
    bool is_new = k > 0 && last_words[k] != last_words[k - 1];
    if (const int words = numbers.axis.strings.words_per_string; words > 1 && k > 0 && !is_new) {
      Word parents[2][max_words];
      numbers.code(order[k - 1], parents[0]);
      numbers.code(order[k], parents[1]);
      is_new = excitation_level(StringView{parents[0], words}, StringView{parents[1], words}) +
                   excitation_level(StringView{parents[1], words}, StringView{parents[0], words}) >
               0;
    }
    marks[k] = is_new ? 1 : 0;
  }
};

struct StartFamily {
  const Index* numbers;
  Index members;
  int* family_of;
  int* starts;

  SBD_HOST_DEVICE void operator()(Index k) const {
    family_of[k] = static_cast<int>(numbers[k]);
    if (k == 0 || numbers[k] != numbers[k - 1]) starts[numbers[k]] = static_cast<int>(k);
    if (k == members - 1) starts[numbers[k] + 1] = static_cast<int>(members);
  }
};

/// Counts the members that are targets and sources, in the two halves of a number, or lists them given those counts.
struct ListMember {
  static constexpr Index one_target = Index{1} << 32;
  MemberNumbers numbers;
  const int* order;
  const int* family_of;
  const int* starts;
  Range target_strings;
  Range source_strings;
  Index* counts;  ///< Before each member.
  Member* targets;
  Member* sources;

  /// The members of a family ascend.
  [[nodiscard]] SBD_HOST_DEVICE bool has_any(Range family, Range strings) const {
    const int k =
        first_without(family.begin, family.end, [&](int j) { return numbers.position(order[j]) < strings.begin; });
    return k < family.end && numbers.position(order[k]) < strings.end;
  }

  SBD_HOST_DEVICE void operator()(Index k) const {
    const Range family{starts[family_of[k]], starts[family_of[k] + 1]};
    const int position = numbers.position(order[k]);
    if (targets == nullptr) {
      const bool matters = family.size() > 1 && !numbers.axis.is_padding(position);
      const bool is_both = target_strings.contains(position) && source_strings.contains(position);
      const bool is_target =
          matters && target_strings.contains(position) && (is_both || has_any(family, source_strings));
      const bool is_source =
          matters && source_strings.contains(position) && (is_both || has_any(family, target_strings));
      counts[k + 1] = (is_target ? one_target : 0) + (is_source ? 1 : 0);
      return;
    }
    const Index own = counts[k + 1] - counts[k];
    if (own == 0) return;
    Word parent[max_words];
    const std::uint16_t code = numbers.code(order[k], parent);
    const auto first = static_cast<int>(counts[family.begin] % one_target);
    const auto count = static_cast<std::uint16_t>(counts[family.end] % one_target - first);
    if (own >= one_target) targets[counts[k] / one_target] = {position - target_strings.begin, first, count, code};
    if (own % 2 == 1 && sources != nullptr)
      sources[counts[k] % one_target] = {position - source_strings.begin, first, count, code};
  }
};

struct FillPairs {
  SameSpinIntegrals integrals;
  Particles particles;
  int side;
  double* matrix;

  /// A hole feels the field of all orbitals, with the other sign.
  [[nodiscard]] SBD_HOST_DEVICE double one_body(int p, int q) const {
    double value = integrals.one[pair_index(p, q)];
    for (int r = 0; r < particles.orbitals && particles.are_holes; ++r) value += integrals.antisymmetric(p, q, r, r);
    return (particles.are_holes ? -value : value) / (particles.count - 1);
  }

  SBD_HOST_DEVICE void operator()(Index i) const {
    const auto [below_q, p] = nth_pair(static_cast<int>(i / side));
    const auto [below_s, r] = nth_pair(static_cast<int>(i % side));
    const int q = below_q + 1;
    const int s = below_s + 1;
    matrix[i] = 0;
    if (q >= particles.orbitals || s >= particles.orbitals || (p == r && q == s)) return;
    matrix[i] = integrals.antisymmetric(p, r, q, s) + (q == s ? one_body(p, r) : 0) + (p == r ? one_body(q, s) : 0) -
                (q == r ? one_body(p, s) : 0) - (p == s ? one_body(q, r) : 0);
  }
};

}  // namespace

Families::Families(Device& device, AxisView axis, Range strings, const Particles& particles)
    : device_(device), axis_(axis), strings_(strings), particles_(particles) {
  const Index members = Index{strings.size()} * particles.families();
  if (members > std::numeric_limits<int>::max())
    throw MemoryError("the strings have more than 2^31 pairs of electrons");
  if (members == 0) return;
  const MemberNumbers numbers{axis, strings.begin, particles};
  order_ = {device, members};
  Buffer<Word> keys(device, members);
  for (int word = 0; word < axis.strings.words_per_string; ++word) {
    for_each(device, members, NameParent{numbers, word, order_.data(), keys.data()});
    device.sort(keys.data(), order_.data(), members, std::min(word_bits, particles.orbitals - word * word_bits));
  }
  const Buffer<Index> marks(device, members);
  for_each(device, members, MarkEldest{numbers, order_.data(), keys.data(), marks.data()});
  keys = {};
  device.accumulate(marks.data(), members);
  family_of_ = {device, members};
  starts_ = {device, download(device, marks.data() + members - 1, 1).front() + 2};
  for_each(device, members, StartFamily{marks.data(), members, family_of_.data(), starts_.data()});
}

FamilyTable Families::table(Range targets, Range sources) const {
  const Buffer<Index> counts = zeros<Index>(device_, order_.size() + 1);
  ListMember kernel{{axis_, strings_.begin, particles_},
                    order_.data(),
                    family_of_.data(),
                    starts_.data(),
                    targets,
                    sources,
                    counts.data(),
                    nullptr,
                    nullptr};
  for_each(device_, order_.size(), kernel);
  device_.accumulate(counts.data(), counts.size());
  const Index total = download(device_, counts.data() + order_.size(), 1).front();
  const bool are_same = targets.begin == sources.begin && targets.end == sources.end;
  FamilyTable table{{device_, total / ListMember::one_target},
                    {device_, are_same ? 0 : total % ListMember::one_target},
                    targets,
                    sources};
  kernel.targets = table.targets.data();
  kernel.sources = table.own_sources.data();
  if (kernel.targets != nullptr) for_each(device_, order_.size(), kernel);
  return table;
}

void fill_pair_matrix(Device& device, const SameSpinIntegrals& integrals, const Particles& particles, double* matrix) {
  for_each(device, Index{particles.pairs()} * particles.pairs(),
           FillPairs{integrals, particles, particles.pairs(), matrix});
}

}  // namespace sbd
