#include "space/resident_wavefunction.h"

#include <fmt/core.h>

#include <algorithm>

#include "sbd/core/error.h"

namespace sbd {

ResidentWavefunction::ResidentWavefunction(Basis basis, PointGroup group, const Team& team, std::vector<Part> parts,
                                           bool is_state)
    : Wavefunction(std::move(basis)),
      group_(std::move(group)),
      parts_(std::move(parts)),
      communicator_(team.host()),
      ordinal_(ordinal_of(team.device())),
      is_first_copy_(team.place().task == 0),
      is_state_(is_state) {
  team.device().synchronize();  // Reading may use another stream.
}

bool ResidentWavefunction::is_on(const Team& team) const {
  const bool same_ranks = communicator_ == team.host() || communicator_->size() + team.host()->size() == 2;
  return same_ranks && team.host()->reduced(ordinal_ == ordinal_of(team.device()) ? 1 : 0, Reduction::min) > 0;
}

void ResidentWavefunction::read_share(Device& device, const Part& part, Index first, Index count,
                                      double* amplitudes) const {
  part.layout->read(device, part.vector->data(), first, count, amplitudes);
  if (!is_first_copy_) zero(device, amplitudes, count);
}

void ResidentWavefunction::read_part(Device& device, const Part& part, Index first,
                                     std::span<double> amplitudes) const {
  const Index count = std::ssize(amplitudes);
  if (device.gpu() == nullptr) return read_share(device, part, first, count, amplitudes.data());

  // Kernels write straight into pinned memory, from which all threads fill the caller's fresh pages.
  const Buffer<double> slab(device.pinned_memory(), std::min(count, slab_size));
  const std::shared_ptr<Device> host = borrow_device(cpu_ordinal);
  for (Index done = 0; done < count; done += slab.size()) {
    const Index length = std::min(slab.size(), count - done);
    read_share(device, part, first + done, length, slab.data());
    device.synchronize();
    copy(*host, slab.data(), length, &amplitudes[done]);
  }
}

void ResidentWavefunction::read(Index first, std::span<double> amplitudes) const {
  const Index count = std::ssize(amplitudes);
  if (first < 0 || first + count > basis().size()) {
    throw InputError(fmt::format("cannot read {} amplitudes from {} on, of {}", count, first, basis().size()));
  }
  const DeviceScope scope(ordinal_);
  const std::shared_ptr<Device> device = borrow_device(ordinal_);
  read_part(*device, parts_.front(), first, amplitudes);
  std::vector<double> more(parts_.size() > 1 ? count : 0);
  for (const Part& part : std::span(parts_).subspan(1)) {
    read_part(*device, part, first, more);
    std::ranges::transform(amplitudes, more, amplitudes.begin(), std::plus{});
  }
  communicator_->allreduce(amplitudes, Reduction::sum);
}

const ResidentWavefunction* as_state_on(const Team& team, const Wavefunction& wavefunction) {
  const auto* resident = dynamic_cast<const ResidentWavefunction*>(&wavefunction);
  return resident != nullptr && resident->is_state() && resident->is_on(team) ? resident : nullptr;
}

void for_each_slab_on(const Team& team, const Wavefunction& wavefunction,
                      const std::function<void(Index, const double*, Index)>& visit) {
  Device& device = team.device();
  const ResidentWavefunction* resident = as_state_on(team, wavefunction);
  if (resident == nullptr) {
    return wavefunction.for_each_slab([&](Index first, std::span<const double> amplitudes) {
      visit(first, mirror(device, amplitudes).data(), std::ssize(amplitudes));
    });
  }
  const Index size = wavefunction.basis().size();
  const Buffer<double> slab(device, std::min(size, Wavefunction::slab_size));
  for (Index first = 0; first < size; first += slab.size()) {
    const Index count = std::min(slab.size(), size - first);
    resident->read_share(device, resident->parts().front(), first, count, slab.data());
    team.sum(slab.data(), count);
    visit(first, slab.data(), count);
  }
}

}  // namespace sbd
