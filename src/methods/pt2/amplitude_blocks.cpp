#include "methods/pt2/amplitude_blocks.h"

#include <algorithm>

#include "device/kernels.h"
#include "space/resident_wavefunction.h"

namespace sbd {
namespace {

/// The strings of both spins, by their positions in the basis.
struct Numbers {
  const std::uint8_t* irreps[2];
  const int* places[2];
  Index beta_strings;
};

class DeviceNumbers {
 public:
  DeviceNumbers(Device& device, const Basis& basis, const PointGroup& group)
      : host{IrrepNumbering::of_strings(basis.alpha(), group), IrrepNumbering::of_strings(basis.beta(), group)},
        irreps_{mirror(device, host[0].irreps), mirror(device, host[1].irreps)},
        places_{mirror(device, host[0].places), mirror(device, host[1].places)} {}

  [[nodiscard]] Numbers view() const {
    return {{irreps_[0].data(), irreps_[1].data()}, {places_[0].data(), places_[1].data()}, irreps_[1].size()};
  }

  std::array<IrrepNumbering, 2> host;

 private:
  std::array<Buffer<std::uint8_t>, 2> irreps_;
  std::array<Buffer<int>, 2> places_;
};

struct FindPeaks {
  Numbers numbers;
  Index first;
  const double* slab;
  double* peaks;  ///< By irrep.

  SBD_HOST_DEVICE void operator()(Index k) const {
    const Index i = first + k;
    atomic_max(peaks + (numbers.irreps[0][i / numbers.beta_strings] ^ numbers.irreps[1][i % numbers.beta_strings]),
               fabs(slab[k]));
  }
};

struct PlaceAmplitude {
  Numbers numbers;
  int irrep;
  Index first;
  const double* slab;
  BlocksView blocks;

  SBD_HOST_DEVICE void operator()(Index k) const {
    const Index alpha = (first + k) / numbers.beta_strings;
    const Index beta = (first + k) % numbers.beta_strings;
    if ((numbers.irreps[0][alpha] ^ numbers.irreps[1][beta]) != irrep) return;
    blocks.at(numbers.irreps[0][alpha], numbers.places[0][alpha], numbers.places[1][beta]) = slab[k];
  }
};

struct WeighString {
  Numbers numbers;
  int side;
  int irrep;
  int partners[max_irreps];  ///< By their irrep.
  BlocksView blocks;
  double* weights;

  template <int Count>
  SBD_HOST_DEVICE void operator()(Index string, Lanes<Count> lanes) const {
    const int own = numbers.irreps[side][string];
    const int place = numbers.places[side][string];
    double weight = 0;
    for (int partner = lanes.index; partner < partners[own ^ irrep]; partner += Count) {
      const double c = side == 0 ? blocks.at(own, place, partner) : blocks.at(own ^ irrep, partner, place);
      weight += c * c;
    }
    weight = lanes.sum(weight);
    if (lanes.index == 0) weights[string] = weight;
  }
};

/// The squares of a block less its mirror image, and plus it.
struct CompareWithTranspose {
  BlocksView blocks;
  int alpha_irrep;
  int beta_irrep;

  SBD_HOST_DEVICE Sums operator()(Index k) const {
    const int width = blocks.widths[alpha_irrep];
    const double c = blocks.at(alpha_irrep, k / width, k % width);
    const double image = blocks.at(beta_irrep, k % width, k / width);
    return {(c - image) * (c - image), (c + image) * (c + image)};
  }
};

std::optional<int> only_irrep(const Workplace& place, const Wavefunction& state) {
  const PointGroup& group = place.symmetry.group;
  if (group.irreps == 1) return 0;
  const auto* resident = dynamic_cast<const ResidentWavefunction*>(&state);
  if (resident != nullptr && resident->is_state() && resident->group() == group)
    return resident->parts().front().sector.irrep;
  const DeviceNumbers numbers(place.device(), state.basis(), group);
  const Buffer<double> peaks = zeros<double>(place.device(), max_irreps);
  for_each_slab_on(place.team, state, [&](Index first, const double* slab, Index count) {
    for_each(place.device(), count, FindPeaks{numbers.view(), first, slab, peaks.data()});
  });
  const std::vector<double> found = download(place.device(), peaks);
  if (std::ranges::count(found, 0.0) < max_irreps - 1) return std::nullopt;
  return std::ranges::max_element(found) - found.begin();
}

}  // namespace

AmplitudeBlocks::AmplitudeBlocks(const Workplace& place, const Wavefunction& state) {
  const Phase phase("copy amplitudes");
  const std::optional<int> irrep = only_irrep(place, state);
  group_ = irrep ? place.symmetry.group : PointGroup::trivial(place.orbitals());
  irrep_ = irrep.value_or(0);
  fill(place, state);
  if (!place.symmetry.spin_flip || state.basis().alpha() != state.basis().beta()) return;
  Sums asymmetry;
  for (int alpha = 0; alpha < group_.irreps; ++alpha) {
    const Index size = Index{view_.widths[alpha]} * view_.widths[alpha ^ irrep_];
    asymmetry += sums_of(place.device(), size, CompareWithTranspose{view_, alpha, alpha ^ irrep_});
  }
  has_spin_flip_ = place.ranks().reduced(std::min(asymmetry.first, asymmetry.second), Reduction::max) < 1e-26;
}

void AmplitudeBlocks::fill(const Workplace& place, const Wavefunction& state) {
  Device& device = place.device();
  const DeviceNumbers numbers(device, state.basis(), group_);
  Index size = 0;
  for (int alpha = 0; alpha < group_.irreps; ++alpha) {
    view_.starts[alpha] = size;
    view_.widths[alpha] = numbers.host[1].count(alpha ^ irrep_);
    size += Index{numbers.host[0].count(alpha)} * view_.widths[alpha];
  }
  const Index slab_size = std::min(state.basis().size(), Wavefunction::slab_size);
  place.bytes_beside(static_cast<double>(size + 2 * slab_size) * sizeof(double), "PT2's copy of the amplitudes");
  place.ranks().run_together([&] { values_ = {device, size}; });
  view_.values = values_.data();
  for_each_slab_on(place.team, state, [&](Index first, const double* slab, Index count) {
    for_each(device, count, PlaceAmplitude{numbers.view(), irrep_, first, slab, view_});
  });

  for (int side = 0; side < 2; ++side) {
    const Buffer<double> weights(device, std::ssize(numbers.host[side].irreps));
    WeighString kernel{numbers.view(), side, irrep_, {}, view_, weights.data()};
    for (int irrep = 0; irrep < group_.irreps; ++irrep) kernel.partners[irrep] = numbers.host[1 - side].count(irrep);
    for_each_in_lanes<32>(device, weights.size(), kernel);
    weights_[side] = download(device, weights);
    place.ranks().allreduce(weights_[side], Reduction::max);
  }
}

}  // namespace sbd
