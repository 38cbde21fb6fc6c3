#include "models/electronic/integrals/symmetry.h"

#include <bitset>
#include <cmath>

#include "sbd/core/phase.h"

namespace sbd {
namespace {

/// The orbitals as vectors over GF(2), modulo the relations p + q + r + s = 0 of the integrals seen so far. Each
/// coordinate that survives is a parity that H conserves; one of them is that of the electron count.
class Labels {
 public:
  using Label = std::bitset<max_orbitals>;

  explicit Labels(int orbitals) : labels_(orbitals), pair_labels_(pair_count(orbitals)), free_count_(orbitals) {
    for (int p = 0; p < orbitals; ++p) {
      labels_[p].set(p);
      for (int q = 0; q < p; ++q) pair_labels_[pair_index(p, q)].set(p).set(q);
    }
  }

  [[nodiscard]] bool exhausted() const { return free_count_ == 1; }

  /// Makes the two pairs' labels equal, by eliminating the highest coordinate in which they differ.
  void relate(Index pq, Index rs) {
    if (pair_labels_[pq] == pair_labels_[rs]) return;
    const Label relation = pair_labels_[pq] ^ pair_labels_[rs];
    std::size_t pivot = labels_.size() - 1;
    while (!relation[pivot]) --pivot;
    for (auto* labels : {&labels_, &pair_labels_}) {
      for (Label& label : *labels) {
        if (label[pivot]) label ^= relation;
      }
    }
    --free_count_;
  }

  /// Coordinate 0 is never a pivot. It is left out, which removes the electron count's parity.
  [[nodiscard]] PointGroup group() const {
    PointGroup group = PointGroup::trivial(static_cast<int>(labels_.size()));
    for (std::size_t coordinate = 1; coordinate < labels_.size() && group.irreps < max_irreps; ++coordinate) {
      if (!labels_[coordinate][coordinate]) continue;
      for (std::size_t p = 0; p < labels_.size(); ++p) {
        if (labels_[p][coordinate]) group.orbital_irreps[p] |= group.irreps;
      }
      group.irreps *= 2;
    }
    return group;
  }

 private:
  std::vector<Label> labels_;
  std::vector<Label> pair_labels_;
  int free_count_;
};

/// Calls visit(pq, row) with each row of integrals (pq|rs), for as long as it returns true. One-electron integrals come
/// as a row of the pair 00, whose irrep is trivial. Symmetric blocks are cut off at their diagonal.
template <class Visitor>
void for_each_row(const Integrals& integrals, Visitor visit) {
  if (!visit(0, integrals.one_electron(Spin::alpha)) || !visit(0, integrals.one_electron(Spin::beta))) return;
  const Index pairs = pair_count(integrals.orbitals());
  for (const SpinPair spins : {SpinPair::alpha_alpha, SpinPair::beta_beta, SpinPair::alpha_beta}) {
    for (Index pq = 0; pq < pairs; ++pq) {
      const Index length = spins == SpinPair::alpha_beta ? pairs : pq + 1;
      if (!visit(pq, integrals.two_electron(spins).subspan(pq * pairs, length))) return;
    }
    if (integrals.restricted()) return;
  }
}

PointGroup group_above(const Integrals& integrals, double threshold) {
  Labels labels(integrals.orbitals());
  for_each_row(integrals, [&](Index pq, std::span<const double> row) {
    for (Index rs = 0; rs < std::ssize(row); ++rs) {
      if (std::abs(row[rs]) > threshold) labels.relate(pq, rs);
    }
    return !labels.exhausted();
  });
  return labels.group();
}

double violation(const Integrals& integrals, const PointGroup& group) {
  std::vector<int> pair_irreps;
  for (int p = 0; p < integrals.orbitals(); ++p) {
    for (int q = 0; q <= p; ++q) pair_irreps.push_back(group.orbital_irreps[p] ^ group.orbital_irreps[q]);
  }
  double square = 0;
  for_each_row(integrals, [&](Index pq, std::span<const double> row) {
    for (Index rs = 0; rs < std::ssize(row); ++rs) {
      square += static_cast<double>(pair_irreps[pq] != pair_irreps[rs]) * row[rs] * row[rs];
    }
    return true;
  });
  return std::sqrt(square);
}

}  // namespace

PointGroup find_point_group(const Integrals& integrals, double negligible) {
  const Phase phase("point group");
  // Many small violations may add up. A lower threshold then gives up the symmetries that they break, and keeps others.
  double threshold = negligible;
  while (true) {
    PointGroup group = group_above(integrals, threshold);
    if (group.irreps == 1 || violation(integrals, group) <= negligible) return group;
    threshold /= 16;
  }
}

}  // namespace sbd
