#include "space/lists/neighbours.h"

#include <algorithm>

#include "device/grouping.h"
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

struct LineOf {
  const Determinant* determinants;
  int side;
  SBD_HOST_DEVICE Index operator()(Index k) const { return side == 0 ? determinants[k].alpha : determinants[k].beta; }
};

/// Turns the numbers of the determinants into their elements.
struct FillEntry {
  LineOf other_line;
  StringTable strings;
  int first_element;
  int* elements;
  Word* others;

  SBD_HOST_DEVICE void operator()(Index k) const {
    const StringView other = strings[other_line(elements[k])];
    for (int i = 0; i < other.size(); ++i) others[k * other.size() + i] = other[i];
    elements[k] += first_element;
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

Lines::Lines(const Basis& basis, Index determinants)
    : size_(determinants),
      string_words_(words_for(basis.orbitals())),
      strings_{basis.alpha().size(), basis.beta().size()},
      runs_(size_, string_words_) {
  if (size_ == 0) return;
  constexpr Index ints_per_word = sizeof(Word) / sizeof(int);
  for (int side = 0; side < 2; ++side) {
    Places& at = spins_[side];
    at.starts = side == 0 ? 0 : spins_[0].end;
    at.elements = at.starts + ceil_div(strings_[side] + 1, ints_per_word);
    at.others = at.elements + ceil_div(size_, ints_per_word);
    at.bounds = at.others + size_ * string_words_;
    at.end = at.bounds + runs_.words();
  }
}

void Lines::fill(Device& device, const std::array<StringTable, 2>& strings, const Determinant* determinants,
                 int first_element, Word* block) const {
  for (int side = 0; side < 2 && size_ > 0; ++side) {
    const Places& at = spins_[side];
    auto* elements = reinterpret_cast<int*>(block + at.elements);
    group(device, size_, strings_[side], LineOf{determinants, side}, elements,
          reinterpret_cast<int*>(block + at.starts), side == 0);
    for_each(device, size_,
             FillEntry{{determinants, 1 - side}, strings[1 - side], first_element, elements, block + at.others});
    runs_.fill(device, block + at.others, block + at.bounds);
  }
}

std::array<LinesView, 2> Lines::view(const Word* block) const {
  std::array<LinesView, 2> views{};
  for (int side = 0; side < 2 && size_ > 0; ++side) {
    const Places& at = spins_[side];
    views[side] = {reinterpret_cast<const int*>(block + at.starts),
                   reinterpret_cast<const int*>(block + at.elements),
                   {block + at.others, string_words_},
                   runs_.view(block + at.bounds)};
  }
  return views;
}

}  // namespace sbd
