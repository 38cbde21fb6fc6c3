#include "models/electronic/integrals/sorted_excitations.h"

#include <algorithm>
#include <numeric>

#include "core/threads.h"
#include "models/electronic/integrals/energy_scale.h"

namespace sbd {
namespace {

ExcitationsView bare_view(const Integrals& integrals, const std::vector<std::uint8_t>& irreps) {
  ExcitationsView view{};
  view.integrals = view_of(integrals);
  view.orbitals = integrals.orbitals();
  view.restricted = integrals.restricted();
  view.irreps = irreps.data();
  return view;
}

/// `number` counts by SpinPair, q and s. Within one spin, q > s and p > r.
template <class Visit>
void for_each_double(const ExcitationsView& view, Index number, double least, Visit visit) {
  const int n = view.orbitals;
  const auto spins = static_cast<SpinPair>(number / n / n);
  const bool opposite = spins == SpinPair::alpha_beta;
  const auto q = static_cast<int>(number / n % n);
  const auto s = static_cast<int>(number % n);
  if (!opposite && (q <= s || (view.restricted && spins == SpinPair::beta_beta))) return;
  const int high = spins == SpinPair::alpha_alpha ? 0 : n;
  const int low = spins == SpinPair::beta_beta ? n : 0;
  for (int p = 0; p < n; ++p) {
    for (int r = 0; r < (opposite ? n : p); ++r) {
      if (p == q || r == s || (!opposite && (p == s || r == q))) continue;
      const float size = view.size({high + p, high + q, low + r, low + s});
      if (size > least) visit(Filling{0, size, static_cast<std::uint8_t>(p), static_cast<std::uint8_t>(r)});
    }
  }
}

std::vector<Index> count_doubles(const ExcitationsView& view, double least) {
  std::vector<Index> starts(Index{3} * view.orbitals * view.orbitals + 1);
  for_each_on_threads(std::ssize(starts) - 1, [&](Index number) {
    Index count = 0;
    for_each_double(view, number, least, [&](const Filling& /*filling*/) { ++count; });
    starts[number + 1] = count;
  });
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  return starts;
}

void sort_by_size(std::span<Filling> fillings) {
  std::ranges::sort(fillings, std::greater{}, &Filling::size);
  double tail = 0;
  for (Index k = std::ssize(fillings); k-- > 0;) fillings[k].tail = tail += std::pow(double{fillings[k].size}, 2);
}

/// A single's element has a term for each occupied orbital r, so a move replaces one such term by another of the same
/// spin.
double most_change_per_move(const IntegralsView& integrals, int orbitals, Spin spin, int p, int q) {
  std::array<double, max_orbitals> same{};
  std::array<double, max_orbitals> opposite{};
  for (int r = 0; r < orbitals; ++r) {
    same[r] = integrals.of(spin).antisymmetric(p, q, r, r);
    opposite[r] = spin == Spin::alpha ? integrals.opposite_spin(pair_index(p, q), pair_index(r, r))
                                      : integrals.opposite_spin(pair_index(r, r), pair_index(p, q));
  }
  const auto spread = [&](std::span<const double> terms) {
    const auto [least, most] = std::ranges::minmax(terms.first(orbitals));
    return most - least;
  };
  return std::max(spread(same), spread(opposite));
}

/// Judged from a sample.
Index most_frequent_string(const Basis& basis, Spin spin) {
  std::vector<Index> positions;
  for (Index i = 0; i < basis.size(); i += 1 + basis.size() / 20'000) positions.push_back(i);
  std::vector<int> counts(basis.strings(spin).size());
  for (const auto [alpha, beta] : basis.read(positions)) ++counts[spin == Spin::alpha ? alpha : beta];
  return std::ranges::max_element(counts) - counts.begin();
}

}  // namespace

SortedExcitations::SortedExcitations(const Integrals& integrals, const PointGroup& group, double least)
    : irreps_(group.orbital_irreps),
      rounding_(1e-10 * energy_unit(integrals)),
      singles_(Index{2} * integrals.orbitals() * integrals.orbitals()),
      single_sizes_(singles_.size()) {
  view_ = bare_view(integrals, irreps_);
  starts_ = count_doubles(view_, least);
  doubles_.resize(starts_.back());
  for_each_on_threads(std::ssize(starts_) - 1, [&](Index number) {
    Filling* next = doubles_.data() + starts_[number];
    for_each_double(view_, number, least, [&](const Filling& filling) { *next++ = filling; });
    sort_by_size({doubles_.data() + starts_[number], next});
  });
  view_.starts = starts_.data();
  view_.doubles = doubles_.data();
  view_.singles = singles_.data();
  view_.single_sizes = single_sizes_.data();
}

Index SortedExcitations::bytes(const Integrals& integrals, const PointGroup& group, double least) {
  const std::vector<Index> starts = count_doubles(bare_view(integrals, group.orbital_irreps), least);
  return (starts.back() + 2 * std::ssize(starts)) * Index{sizeof(Filling)};
}

void SortedExcitations::refer_to(const Basis& basis) {
  const int n = view_.orbitals;
  for (int side = 0; side < 2; ++side) {
    const StringList& strings = basis.strings(static_cast<Spin>(side));
    view_.electrons[side] = strings.electrons();
    std::ranges::copy(strings[most_frequent_string(basis, static_cast<Spin>(side))], view_.reference[side]);
  }
  for_each_on_threads(Index{2} * n, [&](Index hole) {
    const auto side = static_cast<int>(hole / n);
    const auto spin = static_cast<Spin>(side);
    const auto q = static_cast<int>(hole % n);
    const StringView own{view_.reference[side], words_for(n)};
    const StringView other{view_.reference[1 - side], words_for(n)};
    for (int p = 0; p < n; ++p) {
      float& size = single_sizes_[hole * n + p] = 0;
      if (p != q && irreps_[p] == irreps_[q]) {
        size =
            static_cast<float>(std::abs(view_.integrals.single(spin, own, p, q, other)) + rounding_ +
                               ExcitationsView::part_of_a_move * most_change_per_move(view_.integrals, n, spin, p, q));
      }
      singles_[hole * n + p] = {0, size, static_cast<std::uint8_t>(p), static_cast<std::uint8_t>(p)};
    }
    sort_by_size(std::span(singles_).subspan(hole * n, n));
  });
}

double SortedExcitations::per_determinant() const {
  const int words = words_for(view_.orbitals);
  const StringPair reference{{{view_.reference[0], words}, {view_.reference[1], words}}};
  double count = 0;
  for (int number = 0; number < view_.vacancies(); ++number) {
    view_.for_each_above(reference, view_.vacancy(reference, number), 1, 0, [&](const Move& /*move*/) { ++count; });
  }
  return count;
}

ExcitationsView SortedExcitations::on(Device& device, const IntegralsView& integrals) {
  if (device.gpu() == nullptr) return view_;
  if (copy_.ordinal != ordinal_of(device)) {
    copy_ = {ordinal_of(device), upload(device, irreps_), upload(device, starts_), upload(device, doubles_), {}, {}};
  }
  copy_.singles = upload(device, singles_);
  copy_.single_sizes = upload(device, single_sizes_);
  ExcitationsView view = view_;
  view.integrals = integrals;
  view.irreps = copy_.irreps.data();
  view.starts = copy_.starts.data();
  view.doubles = copy_.doubles.data();
  view.singles = copy_.singles.data();
  view.single_sizes = copy_.single_sizes.data();
  return view;
}

}  // namespace sbd
