#include "sbd/solver/eigenpair.h"

#include <fmt/core.h>

#include <algorithm>

#include "sbd/core/error.h"
#include "sbd/solver/problem.h"

namespace sbd {
namespace {

class DistributedWavefunction final : public Wavefunction {
 public:
  DistributedWavefunction(const Problem& problem, const Eigenpair& pair)
      : Wavefunction(problem.basis),
        layout_(problem.subspace.layout(pair.sector)),
        vector_(pair.vector),
        communicator_(problem.team.host()),
        ordinal_(ordinal_of(problem.team.device())),
        is_first_copy_(problem.team.place().task == 0) {
    problem.team.device().synchronize();  // Reading may use another stream.
  }

  void read(Index first, std::span<double> amplitudes) const override {
    const Index count = std::ssize(amplitudes);
    if (first < 0 || first + count > basis().size()) {
      throw InputError(fmt::format("cannot read {} amplitudes from {} on, of {}", count, first, basis().size()));
    }
    const std::shared_ptr<Device> device = borrow_device(ordinal_);
    if (!is_first_copy_) {
      std::ranges::fill(amplitudes, 0);
    } else if (device->gpu() == nullptr) {
      layout_->read(*device, vector_->data(), first, count, amplitudes.data());
    } else {
      // Kernels write straight into pinned memory, from which all threads fill the caller's fresh pages.
      const Buffer<double> slab(device->pinned_memory(), std::min(count, Index{1} << 21));
      const std::shared_ptr<Device> host = borrow_device(cpu_ordinal);
      for (Index done = 0; done < count; done += slab.size()) {
        const Index length = std::min(slab.size(), count - done);
        layout_->read(*device, vector_->data(), first + done, length, slab.data());
        device->synchronize();
        copy(*host, slab.data(), length, &amplitudes[done]);
      }
    }
    communicator_->allreduce(amplitudes, Reduction::sum);
  }

 private:
  std::shared_ptr<const Layout> layout_;
  std::shared_ptr<const Buffer<double>> vector_;
  std::shared_ptr<const Communicator> communicator_;
  int ordinal_;
  bool is_first_copy_;
};

}  // namespace

State bare_state(const Problem& problem, const Eigenpair& pair) {
  State state;
  state.energy = pair.energy() + problem.integrals.constant();
  state.residual = pair.residual;
  state.sector = pair.sector.name();
  state.amplitudes = std::make_shared<DistributedWavefunction>(problem, pair);
  return state;
}

}  // namespace sbd
