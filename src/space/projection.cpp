#include "space/projection.h"

#include "device/kernels.h"
#include "sbd/core/phase.h"

namespace sbd {
namespace {

/// Turns consecutive determinants of one basis into those of another.
struct MatchStrings {
  const Determinant* listed;  ///< Null for a product.
  Index first;
  Index beta_strings;
  const int* alpha_indices;
  const int* beta_indices;
  Determinant* matched;

  SBD_HOST_DEVICE void operator()(Index k) const {
    const Index alpha = listed != nullptr ? listed[k].alpha : (first + k) / beta_strings;
    const Index beta = listed != nullptr ? listed[k].beta : (first + k) % beta_strings;
    matched[k] = {alpha_indices[alpha], beta_indices[beta]};
  }
};

}  // namespace

Projection::Projection(const Team& team, const Basis& basis, const PointGroup& group,
                       std::shared_ptr<const Wavefunction> wavefunction)
    : team_(team), wavefunction_(std::move(wavefunction)), resident_(as_state_on(team, *wavefunction_)) {
  basis.require_same_system(wavefunction_->basis(), "the vector");
  std::array<std::vector<int>, 2> indices;
  for (int side = 0; side < 2; ++side) {
    const StringList& own = wavefunction_->basis().strings(static_cast<Spin>(side));
    const StringList& strings = basis.strings(static_cast<Spin>(side));
    for (Index i = 0; i < own.size(); ++i) indices[side].push_back(static_cast<int>(strings.find(own[i]).value_or(-1)));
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
    for (Index k = 0; k < std::ssize(amplitudes); ++k) {
      const Determinant determinant = own[first + k];
      const int alpha = irreps[0][determinant.alpha];
      const int beta = irreps[1][determinant.beta];
      if (alpha >= 0 && beta >= 0) irrep_squares_[alpha ^ beta] += amplitudes[k] * amplitudes[k];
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
    const Buffer<Determinant> listed = mirror(device, own.is_product() ? own.list() : own.list().subspan(first, count));
    for_each(device, count,
             MatchStrings{own.is_product() ? nullptr : listed.data(), first, own.beta().size(), indices_[0].data(),
                          indices_[1].data(), matched.data()});
    layout.add(device, matched.data(), amplitudes, count, vector);
  };
  for_each_slab_on(team_, *wavefunction_, add);
  return square_ == 0 ? 0 : team_.dot(vector, vector, layout.size()) / square_;
}

}  // namespace sbd
