#include "methods/selection/low_determinants.h"

#include <set>

namespace sbd {
namespace {

/// A best-first search through single excitations, which depends on the order of the orbitals only where energies tie.
class BeamSearch {
 public:
  BeamSearch(const Integrals& integrals, const PointGroup& group, int count)
      : integrals_(view_of(integrals)),
        orbitals_(integrals.orbitals()),
        group_(group),
        count_(count),
        kept_(group.irreps),
        seen_(key_width(orbitals_)) {}

  std::vector<std::vector<LowDeterminant>> run(std::array<int, 2> electrons) {
    const Key first = aufbau(electrons);
    const auto [alpha, beta] = strings_of(first.data(), orbitals_);
    offer({integrals_.diagonal(alpha, beta), first}, irrep_of(first));
    while (!unexcited_.empty()) excite(unexcited_.extract(unexcited_.begin()).value());

    std::vector<std::vector<LowDeterminant>> lowest;
    for (const std::set<LowDeterminant>& kept : kept_) lowest.emplace_back(kept.begin(), kept.end());
    return lowest;
  }

 private:
  [[nodiscard]] int irrep_of(const Key& key) const {
    const auto [alpha, beta] = strings_of(key.data(), orbitals_);
    return group_.irrep_of(alpha) ^ group_.irrep_of(beta);
  }

  /// f_p, the energy of an electron of `spin` in each orbital, in the field of a determinant's other electrons.
  [[nodiscard]] std::vector<double> orbital_energies(const Key& key, Spin spin) const {
    const StringPair strings = strings_of(key.data(), orbitals_);
    const auto side = static_cast<int>(spin);
    std::vector<double> energies(orbitals_);
    for (int p = 0; p < orbitals_; ++p) energies[p] = integrals_.single(spin, strings[side], p, p, strings[1 - side]);
    return energies;
  }

  /// Each electron in turn goes where it costs least.
  [[nodiscard]] Key aufbau(std::array<int, 2> left) const {
    Key key{};
    while (left[0] + left[1] > 0) {
      const Spin spin = left[0] >= left[1] ? Spin::alpha : Spin::beta;
      Word* string = string_in(key, spin, orbitals_);
      const std::vector<double> energies = orbital_energies(key, spin);
      int best = -1;
      for (int p = 0; p < orbitals_; ++p) {
        if (!is_occupied(string, p) && (best < 0 || energies[p] < energies[best])) best = p;
      }
      flip_orbital(string, best);
      --left[static_cast<int>(spin)];
    }
    return key;
  }

  /// Moving an electron from q to p costs f_p - f_q - (pp|qq) + (pq|qp).
  void excite(const LowDeterminant& parent) {
    const int irrep = irrep_of(parent.key);
    for (const Spin spin : {Spin::alpha, Spin::beta}) {
      const std::vector<double> energies = orbital_energies(parent.key, spin);
      const StringView string = strings_of(parent.key.data(), orbitals_)[static_cast<int>(spin)];
      for_each_occupied(string, [&](int q) {
        for (int p = 0; p < orbitals_; ++p) {
          if (is_occupied(string.units, p)) continue;
          LowDeterminant child = parent;
          child.energy += energies[p] - energies[q] - integrals_.of(spin).antisymmetric(p, p, q, q);
          for (const int orbital : {p, q}) flip_orbital(string_in(child.key, spin, orbitals_), orbital);
          offer(child, irrep ^ group_.orbital_irreps[p] ^ group_.orbital_irreps[q]);
        }
      });
    }
  }

  void offer(const LowDeterminant& determinant, int irrep) {
    std::set<LowDeterminant>& kept = kept_[irrep];
    const bool is_full = std::ssize(kept) == count_;
    if ((is_full && !(determinant.energy < kept.rbegin()->energy)) || seen_.contains(determinant.key.data())) return;
    seen_.insert(determinant.key.data());
    if (is_full) unexcited_.erase(kept.extract(std::prev(kept.end())).value());
    kept.insert(determinant);
    unexcited_.insert(determinant);
  }

  IntegralsView integrals_;
  int orbitals_;
  const PointGroup& group_;
  int count_;
  std::vector<std::set<LowDeterminant>> kept_;
  std::set<LowDeterminant> unexcited_;
  WordSet seen_;
};

}  // namespace

std::vector<std::vector<LowDeterminant>> low_determinants(const Integrals& integrals, const PointGroup& group,
                                                          std::array<int, 2> electrons, int count) {
  return BeamSearch(integrals, group, count).run(electrons);
}

}  // namespace sbd
