#include "methods/selection/spin_partners.h"

#include <algorithm>
#include <cmath>
#include <numeric>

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
    double ways = 1;
    for (Index k = 1; k <= count; ++k) ways = ways * (std::ssize(orbitals) - count + k) / k;
    return ways;
  }
};

void flip_spin(Key& key, int orbital, int orbitals) {
  for (const Spin spin : {Spin::alpha, Spin::beta}) flip_orbital(string_in(key, spin, orbitals), orbital);
}

void insert_partners(const Key& key, const OpenShells& shells, int orbitals, WordSet& keys) {
  std::vector<char> is_up(shells.orbitals.size(), 1);
  std::fill_n(is_up.begin(), shells.down, 0);
  do {
    Key partner = key;
    for (Index k = 0; k < std::ssize(is_up); ++k) {
      if ((is_up[k] != 0) != (k >= shells.down)) flip_spin(partner, shells.orbitals[k], orbitals);
    }
    keys.insert(partner.data());
  } while (std::next_permutation(is_up.begin(), is_up.end()));
}

}  // namespace

Seeds with_spin_partners(std::span<const LowDeterminant> determinants, int orbitals, Index size) {
  WordSet keys(key_width(orbitals));
  double states = 0;
  for (const LowDeterminant& determinant : determinants) {
    if (keys.contains(determinant.key.data())) continue;
    const OpenShells shells(determinant.key, orbitals);
    if (keys.size() + shells.arrangements() > static_cast<double>(size)) break;
    insert_partners(determinant.key, shells, orbitals, keys);
    states += shells.least_spin_states();
  }
  if (keys.size() > 0) return {list_of(orbitals, {&keys}), true, std::llround(states)};
  for (const LowDeterminant& determinant : determinants) keys.insert(determinant.key.data());
  return {list_of(orbitals, {&keys}), false, keys.size()};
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
