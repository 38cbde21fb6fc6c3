#include "fastsbd/start_states.h"

#include <fmt/core.h>

#include <array>
#include <random>

#include "sbd/basis/subset.h"
#include "sbd/io/sbd_checkpoint.h"
#include "sbd/io/state_file.h"

namespace sbd::program {
namespace {

using Start = std::shared_ptr<const Wavefunction>;

/// Each run of amplitudes has its own seed, so any slab can be made alone and is the same on every rank.
class RandomWavefunction final : public Wavefunction {
 public:
  RandomWavefunction(Basis basis, std::int64_t seed) : Wavefunction(std::move(basis)), seed_(seed) {}

  void read(Index first, std::span<double> amplitudes) const override {
    constexpr Index run_length = 1 << 14;
    std::mt19937_64 generator;
    std::uniform_real_distribution<double> uniform(-1, 1);
    for (Index i = first - first % run_length; i < first + std::ssize(amplitudes); ++i) {
      if (i % run_length == 0) {
        std::seed_seq seeds{seed_, i / run_length};
        generator.seed(seeds);
      }
      const double value = uniform(generator);
      if (i >= first) amplitudes[i - first] = value;
    }
  }

 private:
  std::int64_t seed_;
};

Start one_determinant(const Basis& basis, Index position) {
  return make_wavefunction(subset(basis, std::array{position}), {1});
}

Start named_determinant(const Basis& basis, const std::string& alpha, const std::string& beta) {
  const auto position = [&](const StringList& strings, const std::string& text, const char* spin) {
    for (std::int32_t i = 0; i < strings.size(); ++i) {
      if (to_text(strings[i], basis.orbitals()) == text) return i;
    }
    throw InputError(fmt::format("the initial {0} string {1} is not among the {0} strings, which have {2} orbitals",
                                 spin, text, basis.orbitals()));
  };
  const auto found = basis.find({position(basis.alpha(), alpha, "alpha"), position(basis.beta(), beta, "beta")});
  if (!found) throw InputError("the initial determinant is not in the list");
  return one_determinant(basis, *found);
}

Start interleaved_determinant(const Basis& basis, const std::string& text) {
  std::array<std::string, 2> halves;  // The rightmost character is alpha's.
  for (std::size_t k = 0; k < text.size(); ++k) halves[(text.size() - 1 - k) % 2] += text[k];
  return named_determinant(basis, halves[0], halves[1]);
}

Start of_same_system(Start saved, const Basis& basis, const std::string& name) {
  basis.require_same_system(saved->basis(), name);
  return saved;
}

}  // namespace

std::vector<Start> start_states(const Command& command, const Basis& basis,
                                const std::shared_ptr<const Communicator>& communicator) {
  const StartFlags& start = command.start;
  std::vector<Start> states;
  if (!start.state_file.empty()) {
    for (const State& state : io::read_state_file(start.state_file, *communicator, communicator)) {
      states.push_back(of_same_system(state.amplitudes, basis, start.state_file));
    }
  } else if (const std::string& prefix = start.checkpoint_prefix; !prefix.empty()) {
    communicator->run_together([&] {
      states = {of_same_system(io::read_sbd_checkpoint(prefix, basis, command.basis.bit_length), basis, prefix)};
    });
  } else if (!start.determinant.empty()) {
    states = {interleaved_determinant(basis, start.determinant)};
  } else if (!start.alpha_string.empty()) {
    states = {named_determinant(basis, start.alpha_string,
                                start.beta_string.empty() ? start.alpha_string : start.beta_string)};
  } else if (start.init == Init::random) {
    states = {std::make_shared<RandomWavefunction>(basis, command.options.seed)};
  } else if (start.init || command.options.sector == SectorChoice::start) {
    states = {one_determinant(basis, 0)};
  }
  return states;
}

}  // namespace sbd::program
