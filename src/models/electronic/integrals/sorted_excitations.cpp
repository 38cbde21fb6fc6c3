#include "models/electronic/integrals/sorted_excitations.h"

#include <algorithm>
#include <cmath>

#include "core/threads.h"
#include "models/electronic/integrals/energy_scale.h"

namespace sbd {

namespace {

/// Restricted beta pairs use the alpha ones.
std::vector<SpinPair> distinct_spin_pairs(const Integrals& integrals) {
  if (integrals.restricted()) return {SpinPair::alpha_alpha, SpinPair::alpha_beta};
  return {SpinPair::alpha_alpha, SpinPair::beta_beta, SpinPair::alpha_beta};
}

}  // namespace

SortedExcitations::SortedExcitations(const Integrals& integrals, double least)
    : integrals_(view_of(integrals)),
      orbitals_(integrals.orbitals()),
      restricted_(integrals.restricted()),
      rounding_(1e-10 * energy_unit(integrals)) {
  for (const SpinPair spins : distinct_spin_pairs(integrals)) {
    doubles_[static_cast<int>(spins)] = sort_doubles(integrals, spins, least);
  }
}

void SortedExcitations::refer_to(const StringPair& reference) {
  std::array<int, 2> electrons{};
  for (int side = 0; side < 2; ++side) for_each_occupied(reference[side], [&](int /*p*/) { ++electrons[side]; });
  if (electrons == electrons_) return;
  for (int side = 0; side < 2; ++side) {
    reference_[side].assign(reference[side].units, reference[side].units + reference[side].size());
    singles_[side].resize(Index{orbitals_} * orbitals_);
    for (int pair = 0; pair < orbitals_ * orbitals_; ++pair) {
      singles_[side][pair] = bound_single(static_cast<Spin>(side), pair % orbitals_, pair / orbitals_, reference);
    }
  }
  electrons_ = electrons;
}

// Electrons move from q to p and from s to r. Within one spin, q > s and p > r.
template <class Visit>
void SortedExcitations::for_each_filling(const Integrals& integrals, SpinPair spins, int vacated, double least,
                                         Visit visit) {
  const IntegralsView view = view_of(integrals);
  const bool opposite = spins == SpinPair::alpha_beta;
  const SameSpinIntegrals& same = spins == SpinPair::beta_beta ? view.beta : view.alpha;
  const int q = vacated / integrals.orbitals();
  const int s = vacated % integrals.orbitals();
  if (!opposite && q <= s) return;
  for (int p = 0; p < integrals.orbitals(); ++p) {
    for (int r = 0; r < (opposite ? integrals.orbitals() : p); ++r) {
      if (p == q || r == s || (!opposite && (p == s || r == q))) continue;
      const double size =
          std::abs(opposite ? view.opposite_spin(pair_index(p, q), pair_index(r, s)) : same.antisymmetric(p, q, r, s));
      if (size > least) visit(Filling{size, static_cast<std::uint8_t>(p), static_cast<std::uint8_t>(r)});
    }
  }
}

SortedExcitations::Fillings SortedExcitations::sort_doubles(const Integrals& integrals, SpinPair spins, double least) {
  Fillings fillings(Index{integrals.orbitals()} * integrals.orbitals());
  for_each_on_threads(std::ssize(fillings), [&](int vacated) {
    for_each_filling(integrals, spins, vacated, least, [&](const Filling& next) { fillings[vacated].push_back(next); });
    fillings[vacated].shrink_to_fit();
    std::ranges::sort(fillings[vacated], std::greater{}, &Filling::size);
  });
  return fillings;
}

Index SortedExcitations::bytes(const Integrals& integrals, double least) {
  const int pairs = integrals.orbitals() * integrals.orbitals();
  Index bytes = Index{sizeof(SingleBound)} * 2 * pairs;
  for (const SpinPair spins : distinct_spin_pairs(integrals)) {
#pragma omp parallel for schedule(dynamic) reduction(+ : bytes)
    for (int vacated = 0; vacated < pairs; ++vacated) {
      bytes += sizeof(Fillings::value_type);
      for_each_filling(integrals, spins, vacated, least, [&](const Filling& next) { bytes += sizeof(next); });
    }
  }
  return bytes;
}

// The element has a term for each occupied orbital r, so a move replaces one such term by another of the same spin.
SortedExcitations::SingleBound SortedExcitations::bound_single(Spin spin, int p, int q,
                                                               const StringPair& reference) const {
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
  return {std::abs(integrals_.single(spin, reference[side], p, q, reference[1 - side])) + rounding_,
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
