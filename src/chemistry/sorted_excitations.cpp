#include "sbd/chemistry/sorted_excitations.h"

#include <algorithm>
#include <cmath>

namespace sbd {

SortedExcitations::SortedExcitations(const Integrals& integrals, double least, const StringPair& reference)
    : integrals_(view_of(integrals)), orbitals_(integrals.orbitals()), restricted_(integrals.restricted()) {
  for (const SpinPair spins : {SpinPair::alpha_alpha, SpinPair::beta_beta, SpinPair::alpha_beta}) {
    if (spins != SpinPair::beta_beta || !restricted_) doubles_[static_cast<int>(spins)] = sort_doubles(spins, least);
  }
  for (int side = 0; side < 2; ++side) {
    reference_[side].assign(reference[side].units, reference[side].units + reference[side].size());
    for (int q = 0; q < orbitals_; ++q) {
      for (int p = 0; p < orbitals_; ++p)
        singles_[side].push_back(bound_single(static_cast<Spin>(side), p, q, reference));
    }
  }
}

// Electrons move from q to p and from s to r. Within one spin, q > s and p > r.
SortedExcitations::Fillings SortedExcitations::sort_doubles(SpinPair spins, double least) const {
  const bool opposite = spins == SpinPair::alpha_beta;
  const SameSpinIntegrals& same = spins == SpinPair::beta_beta ? integrals_.beta : integrals_.alpha;
  Fillings fillings(Index{orbitals_} * orbitals_);
#pragma omp parallel for schedule(dynamic)
  for (int vacated = 0; vacated < orbitals_ * orbitals_; ++vacated) {
    const int q = vacated / orbitals_;
    const int s = vacated % orbitals_;
    if (!opposite && q <= s) continue;
    for (int p = 0; p < orbitals_; ++p) {
      for (int r = 0; r < (opposite ? orbitals_ : p); ++r) {
        if (p == q || r == s || (!opposite && (p == s || r == q))) continue;
        const double size = std::abs(opposite ? integrals_.opposite_spin(pair_index(p, q), pair_index(r, s))
                                              : same.antisymmetric(p, q, r, s));
        if (size > least)
          fillings[vacated].push_back({size, static_cast<std::uint8_t>(p), static_cast<std::uint8_t>(r)});
      }
    }
    std::ranges::sort(fillings[vacated], std::greater{}, &Filling::size);
  }
  return fillings;
}

// The element has a term for each occupied orbital r, so a move replaces one such term by another of the same spin.
SortedExcitations::SingleBound SortedExcitations::bound_single(Spin spin, int p, int q,
                                                               const StringPair& reference) const {
  constexpr double rounding = 1e-10;
  std::vector<double> same;
  std::vector<double> opposite;
  for (int r = 0; r < orbitals_; ++r) {
    same.push_back(integrals_.of(spin).antisymmetric(p, q, r, r));
    opposite.push_back(spin == Spin::alpha ? integrals_.opposite_spin(pair_index(p, q), pair_index(r, r))
                                           : integrals_.opposite_spin(pair_index(r, r), pair_index(p, q)));
  }
  const auto spread = [](const std::vector<double>& terms) {
    return std::ranges::max(terms) - std::ranges::min(terms);
  };
  const auto side = static_cast<int>(spin);
  return {std::abs(integrals_.single(spin, reference[side], p, q, reference[1 - side])) + rounding,
          std::max(spread(same), spread(opposite))};
}

void SortedExcitations::for_each(const StringPair& parent, double magnitude, double cutoff,
                                 const Visitor& visit) const {
  const int words = words_for(orbitals_);
  std::array<Word, std::size_t{2} * max_words> child{};
  const std::array strings = {child.data(), child.data() + words};
  int moves = 0;
  for (int side = 0; side < 2; ++side) {
    std::copy_n(parent[side].units, words, strings[side]);
    moves += excitation_level(parent[side], {reference_[side].data(), words});
  }
  const auto move = [&](int side, int p, int q) {
    flip_orbital(strings[side], p);
    flip_orbital(strings[side], q);
  };

  const auto visit_singles = [&](int side, int q) {
    for (int p = 0; p < orbitals_; ++p) {
      const SingleBound& bound = singles_[side][q * orbitals_ + p];
      if ((bound.at_reference + moves * bound.per_move) * magnitude <= cutoff || is_occupied(strings[side], p))
        continue;
      const double size = std::abs(integrals_.single(static_cast<Spin>(side), parent[side], p, q, parent[1 - side]));
      if (size * magnitude <= cutoff) continue;
      move(side, p, q);
      visit(child.data(), size * magnitude);
      move(side, p, q);
    }
  };
  const auto visit_doubles = [&](const Fillings& fillings, int first, int q, int second, int s) {
    for (const auto& [size, p, r] : fillings[q * orbitals_ + s]) {
      if (size * magnitude <= cutoff) return;
      if (is_occupied(strings[first], p) || is_occupied(strings[second], r)) continue;
      move(first, p, q);
      move(second, r, s);
      visit(child.data(), size * magnitude);
      move(first, p, q);
      move(second, r, s);
    }
  };

  for (int side = 0; side < 2; ++side) {
    for_each_occupied(parent[side], [&](int q) {
      visit_singles(side, q);
      for_each_occupied(parent[side],
                        [&](int s) { visit_doubles(doubles_[restricted_ ? 0 : side], side, q, side, s); });
      if (side == 0) for_each_occupied(parent[1], [&](int s) { visit_doubles(doubles_[2], 0, q, 1, s); });
    });
  }
}

}  // namespace sbd
