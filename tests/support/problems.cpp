#include "support/problems.h"

#include <algorithm>
#include <array>
#include <numeric>
#include <random>
#include <set>
#include <stdexcept>

#include "support/reference.h"

namespace sbd::test {
namespace {

using Random = std::mt19937_64;
using String = std::vector<Word>;

double uniform(Random& random) { return std::uniform_real_distribution(-1.0, 1.0)(random); }

/// The orbital pairs, in the order of pair_index().
std::vector<std::array<int, 2>> orbital_pairs(int orbitals) {
  std::vector<std::array<int, 2>> pairs;
  for (int p = 0; p < orbitals; ++p) {
    for (int q = 0; q <= p; ++q) pairs.push_back({p, q});
  }
  return pairs;
}

/// Calls visit(p, q, r, s, spins) for each independent two-electron integral.
template <class Visitor>
void for_each_quartet(const Integrals& integrals, Visitor visit) {
  const auto pairs = orbital_pairs(integrals.orbitals());
  for (const SpinPair spins : {SpinPair::alpha_alpha, SpinPair::beta_beta, SpinPair::alpha_beta}) {
    for (const auto& left : pairs) {
      for (const auto& right : pairs) {
        if (right <= left || spins == SpinPair::alpha_beta) visit(left[0], left[1], right[0], right[1], spins);
      }
    }
    if (integrals.restricted()) return;
  }
}

/// B[pq][L], for a repulsion (pq|rs) = sum_L B[pq][L] B[rs][L]. Factor 0 is the charge of the pair.
std::vector<Vector> repulsion_factors(const Recipe& recipe, Random& random) {
  const double exchange = recipe.character == Character::molecular ? 0.07 : 0.16;
  std::vector<Vector> factors;
  for (const auto [p, q] : orbital_pairs(recipe.orbitals)) {
    Vector& factor = factors.emplace_back(12);
    for (double& element : factor) element = exchange * uniform(random);
    if (p == q) factor[0] += 0.7;
  }
  return factors;
}

String lowest_string(int orbitals, int electrons) {
  String string(words_for(orbitals));
  for (int p = 0; p < electrons; ++p) flip_orbital(string.data(), p);
  return string;
}

/// Moves an electron to a random empty orbital, if a few draws find one.
void excite(String& string, int orbitals, Random& random) {
  for (int attempt = 0; attempt < 4 * orbitals; ++attempt) {
    const int from = static_cast<int>(random() % orbitals);
    const int to = static_cast<int>(random() % orbitals);
    if (is_occupied(string.data(), from) && !is_occupied(string.data(), to)) {
      flip_orbital(string.data(), from);
      flip_orbital(string.data(), to);
      return;
    }
  }
}

/// Collects `count` distinct strings from draw(the strings so far).
template <class Draw>
StringList collect_strings(int orbitals, int count, Draw draw) {
  std::vector<String> strings;
  std::set<String> seen;
  std::vector<Word> words;
  for (int attempt = 0; std::ssize(strings) < count; ++attempt) {
    if (attempt > 1000 * count) throw std::logic_error("the orbitals do not hold that many strings");
    const String string = draw(strings);
    if (!seen.insert(string).second) continue;
    strings.push_back(string);
    words.insert(words.end(), string.begin(), string.end());
  }
  return {orbitals, std::move(words)};
}

}  // namespace

int irrep_of(int orbital, int irreps) { return (orbital + orbital / 3) % irreps; }

int irrep_of(const StringList& strings, Index position, int irreps) {
  int irrep = 0;
  for (int p = 0; p < strings.orbitals(); ++p) {
    if (is_occupied(strings[position].data(), p)) irrep ^= irrep_of(p, irreps);
  }
  return irrep;
}

Integrals random_integrals(const Recipe& recipe) {
  Random random(recipe.seed);
  Integrals integrals(recipe.orbitals, recipe.kind);
  const bool structured = recipe.character != Character::unstructured;
  const auto irrep = [&](int p, int q) { return irrep_of(p, recipe.irreps) ^ irrep_of(q, recipe.irreps); };
  const auto filtered = [&](int product, double value) {
    const double violation = recipe.violation * uniform(random);
    return product == 0 ? value : violation;
  };

  integrals.set_constant(3 + uniform(random));
  const double spacing = recipe.character == Character::molecular ? 0.5 : 0.1;
  for (const Spin spin : {Spin::alpha, Spin::beta}) {
    for (const auto [p, q] : orbital_pairs(recipe.orbitals)) {
      const double noise = uniform(random);
      const double value = structured ? 0.04 * noise + (p == q ? spacing * p - 4 : 0) : noise;
      integrals.set_one_electron(p, q, filtered(irrep(p, q), value), spin);
    }
  }

  const auto alpha = repulsion_factors(recipe, random);
  const auto beta = repulsion_factors(recipe, random);
  for_each_quartet(integrals, [&](int p, int q, int r, int s, SpinPair spins) {
    const Vector& left = (spins == SpinPair::beta_beta ? beta : alpha)[pair_index(p, q)];
    const Vector& right = (spins == SpinPair::alpha_alpha ? alpha : beta)[pair_index(r, s)];
    const double value = structured ? dot(left, right) : 0.3 * uniform(random);
    integrals.set_two_electron(p, q, r, s, filtered(irrep(p, q) ^ irrep(r, s), value), spins);
  });
  return integrals;
}

Integrals hubbard_ring(int sites, double repulsion) {
  Integrals integrals(sites);
  for (int p = 0; p < sites; ++p) {
    integrals.set_one_electron(p, (p + 1) % sites, -1);
    integrals.set_two_electron(p, p, p, p, repulsion);
  }
  return integrals;
}

Integrals scaled(Integrals integrals, double factor) {
  for (const std::span<double> array : integrals.storage()) {
    for (double& value : array) value *= factor;
  }
  return integrals;
}

StringList connected_strings(int orbitals, int electrons, int count, int seed) {
  Random random(seed);
  return collect_strings(orbitals, count, [&](const std::vector<String>& earlier) {
    if (earlier.empty()) return lowest_string(orbitals, electrons);
    String string = earlier[random() % earlier.size()];
    excite(string, orbitals, random);
    return string;
  });
}

StringList scattered_strings(int orbitals, int electrons, int count, int seed) {
  Random random(seed);
  std::vector<int> order(orbitals);
  std::iota(order.begin(), order.end(), 0);
  return collect_strings(orbitals, count, [&](const std::vector<String>& /*earlier*/) {
    std::ranges::shuffle(order, random);
    String string(words_for(orbitals));
    for (int k = 0; k < electrons; ++k) flip_orbital(string.data(), order[k]);
    return string;
  });
}

Basis full_basis(int orbitals, int alpha_electrons, int beta_electrons) {
  return {StringList::all(orbitals, alpha_electrons), StringList::all(orbitals, beta_electrons)};
}

Basis random_determinants(const Basis& basis, double fraction, int seed) {
  Random random(seed);
  std::vector<Word> alpha;
  std::vector<Word> beta;
  for (Index i = 0; i < basis.size(); ++i) {
    if (!std::bernoulli_distribution(fraction)(random)) continue;
    std::ranges::copy(basis.alpha()[basis[i].alpha], std::back_inserter(alpha));
    std::ranges::copy(basis.beta()[basis[i].beta], std::back_inserter(beta));
  }
  return Basis::from_determinants(basis.orbitals(), alpha, beta);
}

Integrals relabel(const Integrals& integrals, std::span<const int> places, int orbitals) {
  Integrals moved(orbitals, integrals.restricted() ? Orbitals::restricted : Orbitals::unrestricted);
  moved.set_constant(integrals.constant());
  for (const Spin spin : {Spin::alpha, Spin::beta}) {
    for (const auto [p, q] : orbital_pairs(integrals.orbitals())) {
      moved.set_one_electron(places[p], places[q], integrals.one_electron(spin)[pair_index(p, q)], spin);
    }
  }
  const int pairs = pair_count(integrals.orbitals());
  for_each_quartet(integrals, [&](int p, int q, int r, int s, SpinPair spins) {
    const double value = integrals.two_electron(spins)[pair_index(p, q) * pairs + pair_index(r, s)];
    moved.set_two_electron(places[p], places[q], places[r], places[s], value, spins);
  });
  return moved;
}

StringList relabel(const StringList& strings, std::span<const int> places, int orbitals) {
  const Index words = words_for(orbitals);
  std::vector<Word> moved(strings.size() * words);
  for (Index i = 0; i < strings.size(); ++i) {
    for (int p = 0; p < strings.orbitals(); ++p) {
      if (is_occupied(strings[i].data(), p)) flip_orbital(&moved[i * words], places[p]);
    }
  }
  return {orbitals, std::move(moved)};
}

std::vector<Index> positions_in(const Basis& full, const Basis& list) {
  std::vector<Index> positions;
  for (Index i = 0; i < list.size(); ++i) {
    positions.push_back(full.alpha().find(list.alpha()[list[i].alpha]).value() * full.beta().size() +
                        full.beta().find(list.beta()[list[i].beta]).value());
  }
  return positions;
}

}  // namespace sbd::test
