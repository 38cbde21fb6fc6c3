#include "sbd/basis/string_list.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <numeric>

#include "sbd/core/error.h"

namespace sbd {
namespace {

int count_electrons(std::span<const Word> string) {
  return std::transform_reduce(string.begin(), string.end(), 0, std::plus{}, count_bits<Word>);
}

void check_orbitals(int orbitals) {
  if (orbitals < 1 || orbitals > max_orbitals) {
    throw InputError(fmt::format("strings have {} orbitals; the limits are 1 and {}", orbitals, max_orbitals));
  }
}

}  // namespace

StringList::StringList(int orbitals, std::vector<Word> words) : orbitals_(orbitals), words_(std::move(words)) {
  check_orbitals(orbitals);
  if (words_.empty()) throw InputError("the list of strings is empty");
  if (words_.size() % words_per_string() != 0) {
    throw InputError(fmt::format("{} words are no whole number of strings of {} orbitals", words_.size(), orbitals));
  }
  electrons_ = count_electrons((*this)[0]);
  for (Index i = 0; i < size(); ++i) {
    const auto string = (*this)[i];
    if (orbitals % word_bits != 0 && string.back() >> (orbitals % word_bits) != 0) {
      throw InputError(fmt::format("string {} has an electron beyond the {} orbitals", i, orbitals));
    }
    if (count_electrons(string) != electrons_) {
      throw InputError(
          fmt::format("string {} has {} electrons, but the first has {}", i, count_electrons(string), electrons_));
    }
  }

  Index ascending = 1;
  while (ascending < size() && is_less((*this)[ascending - 1], (*this)[ascending])) ++ascending;
  if (ascending == size() && size() <= max_strings) return;

  std::vector<Index> order(size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, is_less, [this](Index i) { return (*this)[i]; });
  std::vector<Word> sorted;
  for (std::size_t k = 0; k < order.size(); ++k) {
    const auto string = (*this)[order[k]];
    if (k == 0 || is_less((*this)[order[k - 1]], string)) sorted.insert(sorted.end(), string.begin(), string.end());
  }
  words_ = std::move(sorted);
  if (size() > max_strings) {
    throw InputError(fmt::format("the list has {} strings; the limit is {} per spin", size(), max_strings));
  }
}

StringList StringList::all(int orbitals, int electrons) {
  check_orbitals(orbitals);
  if (electrons < 0 || electrons > orbitals) {
    throw InputError(fmt::format("{} electrons of one spin do not fit in {} orbitals", electrons, orbitals));
  }
  double count = 1;
  for (int k = 1; k <= electrons; ++k) count = count * (orbitals - electrons + k) / k;
  if (count > max_complete_strings) {
    throw InputError(fmt::format("{} electrons in {} orbitals make {:.3g} strings; the limit is {} per spin", electrons,
                                 orbitals, count, max_complete_strings));
  }

  std::vector<char> occupied(orbitals);  // Highest orbital first, so that permutations ascend.
  std::fill_n(occupied.rbegin(), electrons, 1);
  std::vector<Word> words;
  do {
    std::array<Word, max_words> string{};
    for (int p = 0; p < orbitals; ++p) {
      if (occupied[orbitals - 1 - p] != 0) flip_orbital(string.data(), p);
    }
    words.insert(words.end(), string.begin(), string.begin() + words_for(orbitals));
  } while (std::next_permutation(occupied.begin(), occupied.end()));
  return {orbitals, std::move(words)};
}

std::optional<Index> StringList::find(std::span<const Word> string) const {
  Index low = 0;
  for (Index high = size(); low < high;) {
    const Index middle = (low + high) / 2;
    if (is_less((*this)[middle], string)) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  if (low < size() && std::ranges::equal((*this)[low], string)) return low;
  return std::nullopt;
}

std::string to_text(std::span<const Word> string, int orbitals) {
  std::string text(orbitals, '0');
  for (int p = 0; p < orbitals; ++p) {
    if (is_occupied(string.data(), p)) text[orbitals - 1 - p] = '1';
  }
  return text;
}

}  // namespace sbd
