#include "space/lists/list_layout.h"

#include "core/bisection.h"
#include "device/kernels.h"
#include "space/lists/own_part.h"

namespace sbd {
namespace {

/// The place of a determinant among ascending ones, or -1.
SBD_HOST_DEVICE Index bisect(const Determinant* determinants, Index count, Determinant wanted) {
  const Determinant* found = first_without(determinants, determinants + count, [&](const Determinant* next) {
    return next->alpha < wanted.alpha || (next->alpha == wanted.alpha && next->beta < wanted.beta);
  });
  return found < determinants + count && found->alpha == wanted.alpha && found->beta == wanted.beta
             ? found - determinants
             : -1;
}

SBD_HOST_DEVICE Index element_of(const ShardView& shard, Determinant determinant) {
  const Index in_core = bisect(shard.determinants, shard.core_size, determinant);
  if (in_core >= 0) return in_core;
  const Index in_fringe = bisect(shard.fringe(), shard.fringe_size, determinant);
  return in_fringe < 0 ? -1 : shard.core_size + in_fringe;
}

struct AddListed {
  ShardView shard;
  const Determinant* determinants;
  const double* amplitudes;
  double* vector;

  SBD_HOST_DEVICE void operator()(Index k) const {
    if (amplitudes[k] == 0) return;
    const Index element = element_of(shard, determinants[k]);
    if (element >= 0) atomic_add(vector + element, amplitudes[k]);
  }
};

struct ReadListed {
  ShardView shard;
  const Determinant* determinants;
  const double* vector;
  double* amplitudes;

  SBD_HOST_DEVICE void operator()(Index k) const {
    const Index element = element_of(shard, determinants[k]);
    amplitudes[k] = element < 0 ? 0 : vector[element];
  }
};

struct NameListed {
  ShardView shard;
  const Index* elements;
  Determinant* determinants;
  SBD_HOST_DEVICE void operator()(Index k) const { determinants[k] = shard[elements[k]]; }
};

struct RandomizeListed {
  ShardView shard;
  std::uint32_t seed;
  double* vector;
  SBD_HOST_DEVICE void operator()(Index element) const { vector[element] = random_amplitude(shard[element], seed); }
};

struct WeighListed {
  ShardView shard;
  const double* vector;
  std::array<double*, 2> sums;
  std::array<double*, 2> peaks;

  SBD_HOST_DEVICE void operator()(Index element) const {
    const double weight = vector[element] * vector[element];
    for (int side = 0; side < 2; ++side) {
      const int string = side == 0 ? shard[element].alpha : shard[element].beta;
      atomic_add(sums[side] + string, weight);
      atomic_max(peaks[side] + string, weight);
    }
  }
};

}  // namespace

ListLayout::ListLayout(std::shared_ptr<const ListPartition> partition, std::shared_ptr<const OwnedDeterminants> owned,
                       const Sector& sector, int owner)
    : partition_(std::move(partition)), owned_(std::move(owned)), sector_(sector), owner_(owner) {
  const Stretch& core = owned_->parts[Placement::part(sector.irrep, true)];
  const Stretch& fringe = owned_->parts[Placement::part(sector.irrep, false)];
  view_ = {owned_->determinants.data() + core.begin, core.size(), fringe.size()};
}

std::vector<std::optional<Determinant>> ListLayout::determinants(Device& device,
                                                                 std::span<const Index> elements) const {
  const Buffer<Determinant> found(device, std::ssize(elements));
  for_each(device, found.size(), NameListed{view(), mirror(device, elements).data(), found.data()});
  const std::vector<Determinant> determinants = download(device, found);
  return {determinants.begin(), determinants.end()};
}

void ListLayout::add(Device& device, const Determinant* determinants, const double* amplitudes, Index count,
                     double* vector) const {
  for_each(device, count, AddListed{view(), determinants, amplitudes, vector});
}

void ListLayout::read(Device& device, const double* vector, Index first, Index count, double* amplitudes) const {
  const Buffer<Determinant> wanted = mirror_slab(device, partition_->basis(), first, count);
  for_each(device, count, ReadListed{view(), wanted.data(), vector, amplitudes});
}

void ListLayout::randomize(Device& device, std::uint32_t seed, double* vector) const {
  for_each(device, size(), RandomizeListed{view(), seed, vector});
}

StringWeights ListLayout::string_weights(Device& device, const double* vector) const {
  const auto per_string = [&] {
    return std::array{zeros<double>(device, partition_->basis().alpha().size()),
                      zeros<double>(device, partition_->basis().beta().size())};
  };
  const auto sums = per_string();
  const auto peaks = per_string();
  for_each(device, size(),
           WeighListed{view(), vector, {sums[0].data(), sums[1].data()}, {peaks[0].data(), peaks[1].data()}});
  return {{download(device, sums[0]), download(device, sums[1])},
          {download(device, peaks[0]), download(device, peaks[1])}};
}

}  // namespace sbd
