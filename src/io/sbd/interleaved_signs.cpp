#include "io/sbd/interleaved_signs.h"

#include "sbd/io/packing.h"

namespace sbd::io {
namespace {

class InterleavedWavefunction final : public Wavefunction {
 public:
  explicit InterleavedWavefunction(std::shared_ptr<const Wavefunction> source)
      : Wavefunction(source->basis()), source_(std::move(source)) {}

  void read(Index first, std::span<double> amplitudes) const override {
    source_->read(first, amplitudes);
    for (Index i = 0; const auto [a, b] : basis().read(first, std::ssize(amplitudes))) {
      if (amplitudes[i] != 0) amplitudes[i] *= interleaving_sign(basis().alpha()[a], basis().beta()[b]);
      ++i;
    }
  }

 private:
  std::shared_ptr<const Wavefunction> source_;
};

}  // namespace

std::shared_ptr<const Wavefunction> flip_interleaved_signs(std::shared_ptr<const Wavefunction> state) {
  return std::make_shared<InterleavedWavefunction>(std::move(state));
}

}  // namespace sbd::io
