#include "sbd/basis/basis.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/grouped.h"
#include "core/word_set.h"
#include "sbd/core/error.h"

namespace sbd {
namespace {

struct IndexedStrings {
  StringList list;
  std::vector<std::int32_t> positions;  ///< In `list`, of each string that was given.
};

/// A list of determinants repeats each string many times, so strings are hashed, and only distinct ones are sorted.
IndexedStrings index_strings(int orbitals, std::span<const Word> strings) {
  const std::size_t words = std::max(words_for(orbitals), 1);
  if (strings.size() % words != 0) throw InputError("a determinant list ends within a string");
  WordSet distinct(static_cast<int>(words));
  std::vector<std::int32_t> positions(strings.size() / words);
  for (std::size_t k = 0; k < positions.size(); ++k) {
    positions[k] = static_cast<std::int32_t>(distinct.insert(&strings[k * words]));
  }

  StringList list(orbitals, distinct.words());
  std::vector<std::int32_t> position_of(distinct.size());
  for (std::size_t number = 0; number < position_of.size(); ++number) {
    position_of[number] = static_cast<std::int32_t>(*list.find(distinct[number]));
  }
  for (std::int32_t& position : positions) position = position_of[position];
  return {std::move(list), std::move(positions)};
}

/// Stably, by one of the two positions, which are below `strings`.
std::vector<Determinant> sorted_by(std::int32_t Determinant::*spin, Index strings,
                                   const std::vector<Determinant>& list) {
  const auto generate = [&](auto emit) {
    for (const Determinant& determinant : list) emit(determinant.*spin, determinant);
  };
  return group_by_key<Determinant>(strings, generate).values;
}

}  // namespace

Basis::Basis(Data data) : data_(std::make_shared<const Data>(std::move(data))) {
  if (alpha().orbitals() != beta().orbitals()) {
    throw InputError(
        fmt::format("alpha strings have {} orbitals, but beta strings have {}", alpha().orbitals(), beta().orbitals()));
  }
}

Basis::Basis(StringList alpha, StringList beta) : Basis(Data{std::move(alpha), std::move(beta), {}}) {}

Basis Basis::from_determinants(int orbitals, std::span<const Word> alpha, std::span<const Word> beta) {
  if (alpha.size() != beta.size()) throw InputError("a determinant list needs as many alpha strings as beta strings");
  IndexedStrings rows = index_strings(orbitals, alpha);
  IndexedStrings columns = index_strings(orbitals, beta);
  Data data{std::move(rows.list), std::move(columns.list), std::vector<Determinant>(rows.positions.size())};
  for (std::size_t k = 0; k < data.list.size(); ++k) data.list[k] = {rows.positions[k], columns.positions[k]};
  data.list = sorted_by(&Determinant::beta, data.beta.size(), data.list);
  data.list = sorted_by(&Determinant::alpha, data.alpha.size(), data.list);
  data.list.erase(std::unique(data.list.begin(), data.list.end()), data.list.end());
  return Basis(std::move(data));
}

Basis Basis::from_positions(StringList alpha, StringList beta, std::vector<Determinant> list) {
  bool is_valid = !list.empty() && list.front().alpha == 0 && list.back().alpha == alpha.size() - 1;
  std::vector<bool> has_beta(beta.size());
  for (std::size_t k = 0; k < list.size() && is_valid; ++k) {
    is_valid = list[k].beta >= 0 && list[k].beta < beta.size() &&
               (k == 0 || (list[k - 1] < list[k] && list[k].alpha - 1 <= list[k - 1].alpha));
    if (is_valid) has_beta[list[k].beta] = true;
  }
  if (!is_valid || std::ranges::count(has_beta, false) > 0)
    throw InputError("a list of positions must ascend, and have each of its strings");
  return Basis(Data{std::move(alpha), std::move(beta), std::move(list)});
}

bool Basis::operator==(const Basis& other) const {
  return data_ == other.data_ ||
         (alpha() == other.alpha() && beta() == other.beta() && data_->list == other.data_->list);
}

void Basis::require_same_system(const Basis& other, std::string_view other_name) const {
  if (is_same_system(other)) return;
  const auto describe = [](const Basis& basis) {
    return fmt::format("{} orbitals with {} alpha and {} beta electrons", basis.orbitals(), basis.alpha().electrons(),
                       basis.beta().electrons());
  };
  throw InputError(fmt::format("{} has {}, but the problem has {}", other_name, describe(other), describe(*this)));
}

std::optional<Index> Basis::find(Determinant determinant) const {
  if (is_product()) return determinant.alpha * beta().size() + determinant.beta;
  const auto found = std::lower_bound(data_->list.begin(), data_->list.end(), determinant);
  if (found == data_->list.end() || *found != determinant) return std::nullopt;
  return found - data_->list.begin();
}

}  // namespace sbd
