#include "methods/selection/spin_partners.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "methods/selection/configurations.h"
#include "sbd/basis/subset.h"
#include "sbd/methods/carryover.h"

namespace sbd {
namespace {

void flip_spin(Key& key, int orbital, int orbitals) {
  for (const Spin spin : {Spin::alpha, Spin::beta}) flip_orbital(string_in(key, spin, orbitals), orbital);
}

/// The determinants with the `count` largest amplitudes, as a whole list.
std::shared_ptr<const Wavefunction> heaviest_part(const Wavefunction& state, Index count) {
  return restricted(state, subset(state.basis(), heaviest_determinants(state, count)));
}

}  // namespace

Seeds with_spin_partners(std::span<const LowDeterminant> determinants, std::span<const Key> others, int orbitals,
                         Index size) {
  WordSet keys(key_width(orbitals));
  double states = 0;
  const auto add = [&](const Key& key, Index most) {
    if (keys.contains(key.data())) return true;
    const int words = words_for(orbitals);
    Key occupations = key;
    Configuration::forget_spins(occupations.data(), words);
    const Configuration shells{occupations.data(), words,
                               excitation_level(strings_of(key.data(), orbitals)[1], {Key{}.data(), words})};
    if (keys.size() + shells.determinants() > static_cast<double>(most)) return false;
    for (Index number = 0; number < std::llround(shells.determinants()); ++number) {
      Key partner{};
      shells.write_determinant(number, partner.data());
      keys.insert(partner.data());
    }
    const int minority = std::min(shells.down(), shells.open() - shells.down());
    states += shells.determinants() - (minority > 0 ? binomial(shells.open(), minority - 1) : 0);
    return true;
  };
  for (const LowDeterminant& determinant : determinants) {
    if (!add(determinant.key, size)) break;
  }
  const Index most = keys.size() + size;
  if (keys.size() > 0) {
    for (const Key& key : others) add(key, most);
    return {list_of(orbitals, keys), true, std::llround(states)};
  }
  for (const LowDeterminant& determinant : determinants) keys.insert(determinant.key.data());
  for (const Key& key : others.first(std::min<std::size_t>(others.size(), size))) keys.insert(key.data());
  return {list_of(orbitals, keys), false, keys.size()};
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
    const auto leading = heaviest_part(*state.amplitudes, static_cast<Index>(1 / least_weight));
    for (Index i = 0; const double c : leading->read_all()) {
      const Key key = key_of(leading->basis(), leading->basis()[i++]);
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

// The ladder operator sum_p a+_p,raised a_p,other. Up to a sign that all terms share, each has that of the electrons of
// both spins below p.
std::shared_ptr<const Wavefunction> flip_one_spin(const Wavefunction& state, Spin raised, Index most) {
  const auto leading = heaviest_part(state, most);
  const Basis& basis = leading->basis();
  const int orbitals = basis.orbitals();
  const auto side = static_cast<int>(raised);
  const std::vector<double> amplitudes = leading->read_all();
  WordSet keys(key_width(orbitals));
  std::vector<double> sums;
  for (Index i = 0; i < basis.size(); ++i) {
    const Key key = key_of(basis, basis[i]);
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
  const Basis list = list_of(orbitals, kept);
  std::vector<double> flipped(list.size());
  for (Index i = 0; i < list.size(); ++i) flipped[i] = sums[keys.insert(key_of(list, list[i]).data())];
  return make_wavefunction(list, std::move(flipped));
}

}  // namespace sbd
