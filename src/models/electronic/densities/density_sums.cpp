#include "models/electronic/densities/density_sums.h"

namespace sbd {
namespace {

Index opposite_size(Index orbitals) { return pair_count(static_cast<int>(orbitals)) * orbitals * orbitals; }

Index same_spin_size(int orbitals) {
  return Index{orbitals} * orbitals + Index{pair_count(orbitals)} * pair_count(orbitals);
}

/// Sets tensor[p][q][r][s] = element(p, q, r, s).
template <class Element>
void fill(std::vector<double>& tensor, int orbitals, Element element) {
#pragma omp parallel for
  for (int pq = 0; pq < orbitals * orbitals; ++pq) {
    double* out = &tensor[Index{pq} * orbitals * orbitals];
    for (int r = 0; r < orbitals; ++r) {
      for (int s = 0; s < orbitals; ++s) *out++ = element(pq / orbitals, pq % orbitals, r, s);
    }
  }
}

}  // namespace

DensitySums::DensitySums(Device& device, int orbitals, bool spin_flip)
    : orbitals_(orbitals),
      spin_flip_(spin_flip),
      sums_(zeros<double>(device, opposite_size(orbitals) + (spin_flip ? 1 : 2) * same_spin_size(orbitals))) {
  const Index elements = Index{orbitals} * orbitals * orbitals * orbitals;
  for (auto& tensor : tensors_) tensor = std::async(std::launch::async, [=] { return std::vector<double>(elements); });
}

Index DensitySums::bytes(int orbitals) {
  return (opposite_size(orbitals) + 2 * same_spin_size(orbitals)) * Index{sizeof(double)};
}

SameSpinSums DensitySums::same_spin_in(double* sums, Spin spin) const {
  double* one = sums + opposite_size(orbitals_) + (spin == Spin::beta && !spin_flip_ ? same_spin_size(orbitals_) : 0);
  return {one, one + Index{orbitals_} * orbitals_, orbitals_};
}

DensityMatrices DensitySums::assemble(const Team& team) {
  const int n = orbitals_;
  const Index pairs = pair_count(n);
  DensityMatrices matrices;
  team.host()->run_together([&] { matrices.two = {tensors_[0].get(), tensors_[1].get(), tensors_[2].get()}; });
  team.sum(sums_.data(), sums_.size());
  std::vector<double> sums = download(team.device(), sums_);

  for (const Spin spin : {Spin::alpha, Spin::beta}) {
    const SameSpinSums half = same_spin_in(sums.data(), spin);
    const auto side = static_cast<std::size_t>(spin);
    for (int pq = 0; pq < n * n; ++pq) matrices.one[side].push_back(half.one[pq] + half.one[pq % n * n + pq / n]);
    fill(matrices.two[side], n, [&](int p, int q, int r, int s) {
      const double value =
          half.two[pair_index(p, r) * pairs + pair_index(q, s)] + half.two[pair_index(q, s) * pairs + pair_index(p, r)];
      return (p > r) == (q > s) ? value : -value;
    });
  }
  fill(matrices.two[2], n, [&](int p, int q, int r, int s) {
    if (spin_flip_ && pair_index(r, s) > pair_index(p, q)) {
      std::swap(p, r);
      std::swap(q, s);
    }
    return sums[Index{pair_index(p, q)} * n * n + (p >= q ? r * n + s : s * n + r)];
  });
  return matrices;
}

}  // namespace sbd
