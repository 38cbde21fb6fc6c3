#include "models/electronic/subspaces/diagonal.h"

#include "davidson/operator.h"
#include "device/kernels.h"
#include "sbd/core/phase.h"

namespace sbd {
namespace {

struct StringEnergy {
  SameSpinIntegrals integrals;
  StringTable strings;
  double* energies;
  SBD_HOST_DEVICE void operator()(Index position) const { energies[position] = integrals.diagonal(strings[position]); }
};

struct AlphaField {
  IntegralsView integrals;
  StringTable strings;
  int orbitals;
  double* fields;

  SBD_HOST_DEVICE void operator()(Index i) const {
    const auto r = static_cast<int>(i % orbitals);
    fields[i] = integrals.field(Spin::beta, pair_index(r, r), strings[i / orbitals]);
  }
};

struct Energy {
  const double* alpha_energies;
  const double* beta_energies;
  const double* fields;
  Index orbitals;

  SBD_HOST_DEVICE double operator()(const TileView& layout, AlphaBeta at) const {
    const double* field = fields + at.alpha * orbitals;
    double energy = alpha_energies[at.alpha] + beta_energies[at.beta];
    for_each_occupied(layout.beta.strings[at.beta], [&](int r) { energy += field[r]; });
    return energy;
  }
};

struct SpinSquare {
  SBD_HOST_DEVICE double operator()(const TileView& layout, AlphaBeta at) const {
    const StringView alpha = layout.alpha.strings[at.alpha];
    const StringView beta = layout.beta.strings[at.beta];
    return spin_square_element(alpha, beta, alpha, beta);
  }
};

template <class Element>
struct FillDiagonal {
  TileView layout;
  Element element;
  Index first_tile;
  double* diagonal;

  SBD_HOST_DEVICE void operator()(Index tile, int k) const {
    const AlphaBeta at = layout.positions(first_tile + tile, k);
    diagonal[tile * tile_size + k] = layout.is_padding(at) ? padding_diagonal : element(layout, at);
  }
};

template <class Element>
DiagonalWriter diagonal_of(Device& device, const TileLayout& layout, Element element) {
  return [&device, view = layout.view(), element](Index first, Index count, double* diagonal) {
    const Phase phase("diagonal");
    for_each<tile_size>(device, count / tile_size, FillDiagonal<Element>{view, element, first / tile_size, diagonal});
  };
}

}  // namespace

DiagonalFactors::DiagonalFactors(Device& device, const DeviceIntegrals& integrals, const LocalPartition& partition)
    : orbitals_(integrals.host().orbitals()),
      alpha_energies_(device, partition.alpha().positions()),
      beta_energies_(device, partition.beta().positions()),
      fields_(device, alpha_energies_.size() * orbitals_) {
  const StringTable alpha = partition.view(Spin::alpha).strings;
  const StringTable beta = partition.view(Spin::beta).strings;
  for_each_task(device, alpha_energies_.size(), StringEnergy{integrals.view().alpha, alpha, alpha_energies_.data()});
  for_each_task(device, beta_energies_.size(), StringEnergy{integrals.view().beta, beta, beta_energies_.data()});
  for_each(device, fields_.size(), AlphaField{integrals.view(), alpha, orbitals_, fields_.data()});
}

DiagonalWriter DiagonalFactors::diagonal(Device& device, const TileLayout& layout) const {
  return diagonal_of(device, layout, Energy{alpha_energies_.data(), beta_energies_.data(), fields_.data(), orbitals_});
}

DiagonalWriter spin_square_diagonal(Device& device, const TileLayout& layout) {
  return diagonal_of(device, layout, SpinSquare{});
}

}  // namespace sbd
