#include "sbd/basis/wavefunction.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "sbd/core/error.h"

namespace sbd {
namespace {

class HostWavefunction final : public Wavefunction {
 public:
  HostWavefunction(Basis basis, std::vector<double> amplitudes)
      : Wavefunction(std::move(basis)), amplitudes_(std::move(amplitudes)) {}

  void read(Index first, std::span<double> amplitudes) const override {
    std::copy_n(amplitudes_.begin() + first, amplitudes.size(), amplitudes.begin());
  }

 private:
  std::vector<double> amplitudes_;
};

}  // namespace

std::vector<double> Wavefunction::read_all() const {
  std::vector<double> amplitudes(basis_.size());
  read(0, amplitudes);
  return amplitudes;
}

std::shared_ptr<const Wavefunction> make_wavefunction(Basis basis, std::vector<double> amplitudes) {
  if (std::ssize(amplitudes) != basis.size()) {
    throw InputError(fmt::format("{} amplitudes were given for {} determinants", amplitudes.size(), basis.size()));
  }
  if (!std::ranges::all_of(amplitudes, [](double amplitude) { return std::isfinite(amplitude); })) {
    throw InputError("amplitudes must be finite");
  }
  return std::make_shared<HostWavefunction>(std::move(basis), std::move(amplitudes));
}

}  // namespace sbd
