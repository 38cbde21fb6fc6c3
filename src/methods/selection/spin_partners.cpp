#include "methods/selection/spin_partners.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "sbd/core/error.h"
#include "sbd/methods/spin_completion.h"

namespace sbd {
namespace {

/// The singly occupied orbitals of a determinant: first those of beta electrons, then those of alpha ones.
struct OpenShells {
  OpenShells(const Key& key, int all_orbitals) {
    const auto [alpha, beta] = strings_of(key.data(), all_orbitals);
    for_each_only_in(beta, alpha, [&](int p) { orbitals.push_back(p); });
    down = std::ssize(orbitals);
    for_each_only_in(alpha, beta, [&](int p) { orbitals.push_back(p); });
  }

  /// The ways to arrange their spins, and the states of the least spin among those.
  [[nodiscard]] double arrangements() const { return choices(minority()); }
  [[nodiscard]] double least_spin_states() const {
    return arrangements() - (minority() > 0 ? choices(minority() - 1) : 0);
  }

  std::vector<int> orbitals;
  Index down = 0;

 private:
  [[nodiscard]] Index minority() const { return std::min(down, std::ssize(orbitals) - down); }
  [[nodiscard]] double choices(Index count) const {
    return binomial(static_cast<int>(orbitals.size()), static_cast<int>(count));
  }
};

void flip_spin(Key& key, int orbital, int orbitals) {
  for (const Spin spin : {Spin::alpha, Spin::beta}) flip_orbital(string_in(key, spin, orbitals), orbital);
}

template <class Visitor>
void for_each_partner(const Key& key, const OpenShells& shells, int orbitals, Visitor visit) {
  std::vector<char> is_up(shells.orbitals.size(), 1);
  std::fill_n(is_up.begin(), shells.down, 0);
  do {
    Key partner = key;
    for (Index k = 0; k < std::ssize(is_up); ++k) {
      if ((is_up[k] != 0) != (k >= shells.down)) flip_spin(partner, shells.orbitals[k], orbitals);
    }
    visit(partner);
  } while (std::next_permutation(is_up.begin(), is_up.end()));
}

}  // namespace

Seeds with_spin_partners(std::span<const LowDeterminant> determinants, std::span<const Key> others, int orbitals,
                         Index size) {
  WordSet keys(key_width(orbitals));
  double states = 0;
  const auto add = [&](const Key& key, Index most) {
    if (keys.contains(key.data())) return true;
    const OpenShells shells(key, orbitals);
    if (keys.size() + shells.arrangements() > static_cast<double>(most)) return false;
    for_each_partner(key, shells, orbitals, [&](const Key& partner) { keys.insert(partner.data()); });
    states += shells.least_spin_states();
    return true;
  };
  for (const LowDeterminant& determinant : determinants) {
    if (!add(determinant.key, size)) break;
  }
  const Index most = keys.size() + size;
  if (keys.size() > 0) {
    for (const Key& key : others) add(key, most);
    return {list_of(orbitals, {&keys}), true, std::llround(states)};
  }
  for (const LowDeterminant& determinant : determinants) keys.insert(determinant.key.data());
  for (const Key& key : others.first(std::min<std::size_t>(others.size(), size))) keys.insert(key.data());
  return {list_of(orbitals, {&keys}), false, keys.size()};
}

ByIrrep spin_flip_excitations(std::span<const State> states, Spin lowered, const PointGroup& group) {
  constexpr double least_weight = 1e-3;
  const auto orbitals = static_cast<int>(group.orbital_irreps.size());
  const Spin raised = lowered == Spin::alpha ? Spin::beta : Spin::alpha;
  std::vector<std::pair<double, Key>> excited;
  for (const State& state : states) {
    std::vector<int> half_filled;
    for (int p = 0; p < orbitals; ++p) {
      if (std::abs(state.occupancies[0][p] + state.occupancies[1][p] - 1) < 0.6) half_filled.push_back(p);
    }
    if (half_filled.size() < 3) continue;
    for (Index i = 0; const double c : state.amplitudes->read_all()) {
      const Key key = key_of(state.amplitudes->basis(), i++);
      for (std::size_t pq = 0; pq < half_filled.size() * half_filled.size() && c * c > least_weight; ++pq) {
        const int p = half_filled[pq / half_filled.size()];
        const int q = half_filled[pq % half_filled.size()];
        Key child = key;
        if (is_occupied(string_in(child, raised, orbitals), p) || !is_occupied(string_in(child, lowered, orbitals), q))
          continue;
        flip_orbital(string_in(child, raised, orbitals), p);
        flip_orbital(string_in(child, lowered, orbitals), q);
        excited.emplace_back(-c * c, child);
      }
    }
  }
  std::ranges::sort(excited);
  ByIrrep by_irrep;
  for (const auto& [weight, key] : excited) {
    const auto [alpha, beta] = strings_of(key.data(), orbitals);
    by_irrep[group.irrep_of(alpha) ^ group.irrep_of(beta)].push_back(key);
  }
  return by_irrep;
}

void Configurations::add(const Word* key, double score) {
  const int words = words_for(orbitals_);
  Key occupations{};
  for (int i = 0; i < words; ++i) {
    occupations[i] = key[i] | key[words + i];
    occupations[words + i] = key[i] & key[words + i];
  }
  const Index number = occupations_.insert(occupations.data());
  if (number == std::ssize(scores_)) {
    scores_.push_back(0);
    examples_.insert(examples_.end(), key, key + key_width(orbitals_));
  }
  scores_[number] += score;
}

Key Configurations::example(Index number) const {
  Key key{};
  std::copy_n(&examples_[number * key_width(orbitals_)], key_width(orbitals_), key.begin());
  return key;
}

double Configurations::determinants() const {
  double count = 0;
  for (Index number = 0; number < occupations_.size(); ++number)
    count += OpenShells(example(number), orbitals_).arrangements();
  return count;
}

std::optional<Basis> Configurations::closed_list(Index most) const {
  std::vector<double> sizes;
  for (Index number = 0; number < occupations_.size(); ++number)
    sizes.push_back(OpenShells(example(number), orbitals_).arrangements());
  std::vector<Index> order(sizes.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, [&](Index i, Index j) {
    const double lead = scores_[i] / sizes[i];
    const double other = scores_[j] / sizes[j];
    return lead == other ? is_less(occupations_[i], occupations_[j]) : lead > other;
  });
  const int words = words_for(orbitals_);
  std::vector<Word> alpha;
  std::vector<Word> beta;
  for (auto room = static_cast<double>(most); const Index number : order) {
    if (sizes[number] > room) continue;
    room -= sizes[number];
    const Key key = example(number);
    for_each_partner(key, OpenShells(key, orbitals_), orbitals_, [&](const Key& partner) {
      std::copy_n(partner.begin(), words, std::back_inserter(alpha));
      std::copy_n(partner.begin() + words, words, std::back_inserter(beta));
    });
  }
  if (alpha.empty()) return std::nullopt;
  return Basis::from_determinants(orbitals_, alpha, beta);
}

Basis spin_completed(const Basis& basis, Index max_determinants) {
  Configurations configurations(basis.orbitals());
  for (Index i = 0; i < basis.size(); ++i) configurations.add(key_of(basis, i).data(), 0);
  const double size = configurations.determinants();
  if (size > static_cast<double>(max_determinants)) {
    throw MemoryError(
        fmt::format("with all its spin partners, the list would have {:.0f} determinants, but there is room for {}",
                    size, max_determinants));
  }
  return configurations.closed_list(max_determinants).value();
}

// The ladder operator sum_p a+_p,raised a_p,other. Up to a sign that all terms share, each has that of the electrons of
// both spins below p.
std::shared_ptr<const Wavefunction> flip_one_spin(const Wavefunction& state, Spin raised, Index most) {
  const Basis& basis = state.basis();
  const int orbitals = basis.orbitals();
  const auto side = static_cast<int>(raised);
  const std::vector<double> amplitudes = state.read_all();
  WordSet keys(key_width(orbitals));
  std::vector<double> sums;
  for (Index i = 0; i < basis.size(); ++i) {
    const Key key = key_of(basis, i);
    const StringPair strings = strings_of(key.data(), orbitals);
    for_each_only_in(strings[1 - side], strings[side], [&](int p) {
      Key flipped = key;
      flip_spin(flipped, p, orbitals);
      const Index number = keys.insert(flipped.data());
      sums.resize(keys.size());
      sums[number] += amplitudes[i] * move_sign(strings[0], -1, p) * move_sign(strings[1], -1, p);
    });
  }

  std::vector<Index> order(keys.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater{}, [&](Index number) { return std::abs(sums[number]); });
  order.resize(std::min(keys.size(), most));
  WordSet kept(key_width(orbitals));
  for (const Index number : order) kept.insert(keys[number].data());
  const Basis list = list_of(orbitals, {&kept});
  std::vector<double> flipped(list.size());
  for (Index i = 0; i < list.size(); ++i) flipped[i] = sums[keys.insert(key_of(list, i).data())];
  return make_wavefunction(list, std::move(flipped));
}

}  // namespace sbd
