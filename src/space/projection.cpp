#include "space/projection.h"

#include "device/kernels.h"
#include "sbd/core/phase.h"
#include "space/lists/own_part.h"

namespace sbd {
namespace {

/// Turns consecutive determinants of one basis into those of another.
struct MatchStrings {
  SlabView slab;
  const int* alpha_indices;
  const int* beta_indices;
  Determinant* matched;

  SBD_HOST_DEVICE void operator()(Index k) const {
    matched[k] = {alpha_indices[slab[k].alpha], beta_indices[slab[k].beta]};
  }
};

/// The position in `strings` of each of `own`, or -1. Both ascend.
std::vector<int> positions_in(const StringList& strings, const StringList& own) {
  std::vector<int> positions;
  for (int i = 0, next = 0; i < own.size(); ++i) {
    while (next < strings.size() && is_less(strings[next], own[i])) ++next;
    positions.push_back(next < strings.size() && !is_less(own[i], strings[next]) ? next : -1);
  }
  return positions;
}

}  // namespace

Projection::Projection(const Team& team, const Basis& basis, const PointGroup& group,
                       std::shared_ptr<const Wavefunction> wavefunction)
    : team_(team), wavefunction_(std::move(wavefunction)), resident_(as_state_on(team, *wavefunction_)) {
  basis.require_same_system(wavefunction_->basis(), "the vector");
  std::array<std::vector<int>, 2> indices;
  for (int side = 0; side < 2; ++side) {
    const auto spin = static_cast<Spin>(side);
    indices[side] = positions_in(basis.strings(spin), wavefunction_->basis().strings(spin));
    indices_[side] = upload(team.device(), indices[side]);
  }
  if (resident_ == nullptr) {
    weigh_irreps(basis, group, indices);
    return;
  }
  square_ = 1;
  for (int irrep = 0; irrep < group.irreps; ++irrep) {
    irrep_squares_[irrep] = resident_->group() != group || irrep == resident_->parts().front().sector.irrep ? 1 : 0;
  }
}

// This one pass spares reading the wavefunction for most sectors.
void Projection::weigh_irreps(const Basis& basis, const PointGroup& group,
                              const std::array<std::vector<int>, 2>& indices) {
  const Phase phase("read start vector");
  std::array<std::vector<int>, 2> irreps;
  for (int side = 0; side < 2; ++side) {
    const StringList& strings = basis.strings(static_cast<Spin>(side));
    for (const int i : indices[side]) {
      irreps[side].push_back(i < 0 ? -1 : group.irrep_of({strings[i].data(), strings.words_per_string()}));
    }
  }
  const Basis& own = wavefunction_->basis();
  wavefunction_->for_each_slab([&](Index first, std::span<const double> amplitudes) {
    for (Index k = 0; const Determinant determinant : own.read(first, std::ssize(amplitudes))) {
      const int alpha = irreps[0][determinant.alpha];
      const int beta = irreps[1][determinant.beta];
      if (alpha >= 0 && beta >= 0) irrep_squares_[alpha ^ beta] += amplitudes[k] * amplitudes[k];
      ++k;
    }
  });
  for (const double square : irrep_squares_) square_ += square;
}

double Projection::add_to(const Layout& layout, double* vector) const {
  Device& device = team_.device();
  if (resident_ != nullptr && resident_->parts().front().layout.get() == &layout) {
    copy(device, resident_->parts().front().vector->data(), layout.size(), vector);
    return 1;
  }
  const Phase phase("read start vector");
  const Basis& own = wavefunction_->basis();
  const Index slab = std::min(own.size(), Wavefunction::slab_size);
  const Buffer<Determinant> matched(device, slab);
  const auto add = [&](Index first, const double* amplitudes, Index count) {
    const Buffer<Determinant> listed = mirror_slab(device, own, first, count);
    for_each(device, count,
             MatchStrings{
                 {listed.data(), first, own.beta().size()}, indices_[0].data(), indices_[1].data(), matched.data()});
    layout.add(device, matched.data(), amplitudes, count, vector);
  };
  for_each_slab_on(team_, *wavefunction_, add);
  return square_ == 0 ? 0 : team_.dot(vector, vector, layout.size()) / square_;
}

}  // namespace sbd
