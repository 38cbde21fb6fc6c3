#include "sbd/basis/basis.h"

#include <fmt/core.h>

#include <algorithm>
#include <iterator>

#include "core/grouped.h"
#include "core/word_set.h"
#include "parallel/routes.h"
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

/// Gives each rank an even part of the stretches of all.
std::vector<Determinant> evened_out(const Communicator& ranks, std::vector<Determinant> stretch) {
  if (ranks.size() == 1) return stretch;
  const Routes order = Routes::to_all(ranks, std::ssize(stretch));
  const Stretch own = order.from(ranks.rank());
  std::vector<Stretch> departures;
  for (int rank = 0; rank < ranks.size(); ++rank) {
    departures.push_back(own.within(even_part(order.arriving(), rank, ranks.size())).counted_from(own.begin));
  }
  return Routes(ranks, departures).carried(ranks, stretch);
}

/// The last determinant of the ranks before this one.
Determinant predecessor(const Communicator& ranks, std::span<const Determinant> own) {
  constexpr Determinant none{-1, -1};
  const std::vector<Determinant> lasts = gathered(ranks, std::vector{own.empty() ? none : own.back()});
  return ranks.rank() == 0 ? none : std::ranges::max(std::span(lasts).first(ranks.rank()));
}

/// Renumbers the determinants for the strings that any rank's have.
StringList used_strings(const Communicator& ranks, const StringList& strings, std::int32_t Determinant::*spin,
                        std::span<Determinant> own) {
  std::vector<double> numbers(strings.size());
  for (const Determinant& determinant : own) numbers[determinant.*spin] = 1;
  ranks.allreduce(numbers, Reduction::max);
  if (std::ranges::count(numbers, 0.0) == 0) return strings;
  std::vector<Word> words;
  for (Index i = 0, count = 0; i < strings.size(); ++i) {
    if (numbers[i] == 0) continue;
    numbers[i] = static_cast<double>(count++);
    std::ranges::copy(strings[i], std::back_inserter(words));
  }
  for (Determinant& determinant : own) determinant.*spin = static_cast<std::int32_t>(numbers[determinant.*spin]);
  return {strings.orbitals(), std::move(words)};
}

}  // namespace

Basis::Basis(Data data) : data_(std::make_shared<const Data>(std::move(data))) {
  if (alpha().orbitals() != beta().orbitals()) {
    throw InputError(
        fmt::format("alpha strings have {} orbitals, but beta strings have {}", alpha().orbitals(), beta().orbitals()));
  }
}

Basis::Basis(StringList alpha, StringList beta) : Basis(Data{std::move(alpha), std::move(beta)}) {}

Basis Basis::from_determinants(int orbitals, std::span<const Word> alpha, std::span<const Word> beta) {
  if (alpha.size() != beta.size()) throw InputError("a determinant list needs as many alpha strings as beta strings");
  IndexedStrings rows = index_strings(orbitals, alpha);
  IndexedStrings columns = index_strings(orbitals, beta);
  Data data{std::move(rows.list), std::move(columns.list), std::vector<Determinant>(rows.positions.size())};
  for (std::size_t k = 0; k < data.list.size(); ++k) data.list[k] = {rows.positions[k], columns.positions[k]};
  data.list = sorted_by(&Determinant::beta, data.beta.size(), data.list);
  data.list = sorted_by(&Determinant::alpha, data.alpha.size(), data.list);
  data.list.erase(std::unique(data.list.begin(), data.list.end()), data.list.end());
  data.listed = std::ssize(data.list);
  return Basis(std::move(data));
}

Basis Basis::from_positions(const StringList& alpha, const StringList& beta, std::vector<Determinant> stretch,
                            std::shared_ptr<const Communicator> ranks) {
  const Index size = sum_over(*ranks, std::ssize(stretch));
  if (size == 0) throw InputError("the list of determinants is empty");
  std::vector<Determinant> own = evened_out(*ranks, std::move(stretch));
  const Index first = even_part(size, *ranks).begin;
  Determinant previous = predecessor(*ranks, own);
  ranks->run_together([&] {
    for (const Determinant& next : own) {
      if (next <= previous || std::min(next.alpha, next.beta) < 0 || next.alpha >= alpha.size() ||
          next.beta >= beta.size()) {
        throw InputError(fmt::format("determinant {} is out of order or out of range", first + (&next - own.data())));
      }
      previous = next;
    }
  });
  StringList used_alpha = used_strings(*ranks, alpha, &Determinant::alpha, own);
  StringList used_beta = used_strings(*ranks, beta, &Determinant::beta, own);
  if (ranks->size() == 1) ranks = serial_communicator();
  return Basis(Data{std::move(used_alpha), std::move(used_beta), std::move(own), size, first, std::move(ranks)});
}

Basis Basis::sharded(std::shared_ptr<const Communicator> ranks) const {
  if (is_product() || ranks == this->ranks()) return *this;
  if (ranks->size() == 1) return whole();
  const Stretch own = even_part(size(), *ranks);
  const Basis all = whole();
  return Basis(Data{alpha(), beta(), all.read(own.begin, own.size()), size(), own.begin, std::move(ranks)});
}

Basis Basis::whole() const { return is_sharded() ? Basis(Data{alpha(), beta(), read(0, size()), size()}) : *this; }

void Basis::throw_not_held(Index position) const {
  throw InputError(fmt::format("this rank does not hold determinant {} of the {} in the list{}", position, size(),
                               is_sharded() ? ", which is sharded; use read() or whole() on all ranks" : ""));
}

std::vector<Determinant> Basis::read(Index first, Index count) const {
  if (first < 0 || count < 0 || first + count > size()) {
    throw InputError(fmt::format("cannot read {} determinants from {} on, of {}", count, first, size()));
  }
  std::vector<Determinant> determinants;
  ranks()->run_together([&] { determinants.resize(count); });
  for (int rank = 0; rank < ranks()->size(); ++rank) {
    const Stretch part = Stretch{first, first + count}.within(even_part(size(), rank, ranks()->size()));
    if (rank == ranks()->rank()) {
      for (Index i = part.begin; i < part.end; ++i) determinants[i - first] = (*this)[i];
    }
    ranks()->broadcast(std::as_writable_bytes(part.counted_from(first).of(determinants)), rank);
  }
  return determinants;
}

std::vector<Determinant> Basis::read(std::span<const Index> positions) const {
  const Stretch own = even_part(size(), *ranks());
  std::vector<double> numbers(2 * positions.size());
  for (std::size_t k = 0; k < positions.size(); ++k) {
    if (positions[k] < 0 || positions[k] >= size()) {
      throw InputError(fmt::format("there is no determinant {} among {}", positions[k], size()));
    }
    if (positions[k] < own.begin || positions[k] >= own.end) continue;
    const auto [alpha, beta] = (*this)[positions[k]];
    numbers[2 * k] = alpha;
    numbers[2 * k + 1] = beta;
  }
  ranks()->allreduce(numbers, Reduction::sum);
  std::vector<Determinant> determinants(positions.size());
  for (std::size_t k = 0; k < positions.size(); ++k) {
    determinants[k] = {static_cast<std::int32_t>(numbers[2 * k]), static_cast<std::int32_t>(numbers[2 * k + 1])};
  }
  return determinants;
}

Index Basis::bytes(int ranks) const {
  return static_cast<Index>(alpha().words().size_bytes() + beta().words().size_bytes()) +
         ceil_div(data_->listed, ranks) * Index{sizeof(Determinant)};
}

bool Basis::operator==(const Basis& other) const {
  if (data_ == other.data_) return true;
  if (data_->listed != other.data_->listed || alpha() != other.alpha() || beta() != other.beta()) return false;
  const Stretch own{first_held(), first_held() + std::ssize(list())};
  const Stretch others{other.first_held(), other.first_held() + std::ssize(other.list())};
  const Stretch both = own.within(others);
  const bool agree = both.size() == 0 || std::ranges::equal(both.counted_from(own.begin).of(list()),
                                                            both.counted_from(others.begin).of(other.list()));
  return sum_over(*(is_sharded() ? ranks() : other.ranks()), agree ? both.size() : -size()) == data_->listed;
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
  const auto found = std::ranges::lower_bound(list(), determinant);
  const bool is_here = found != list().end() && *found == determinant;
  const Index position = most_over(*ranks(), is_here ? first_held() + (found - list().begin()) : -1);
  return position < 0 ? std::nullopt : std::optional(position);
}

}  // namespace sbd
