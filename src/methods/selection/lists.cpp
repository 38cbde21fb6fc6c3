#include "methods/selection/lists.h"

#include <algorithm>

namespace sbd {

namespace {

class ShardedWavefunction final : public Wavefunction {
 public:
  ShardedWavefunction(Basis list, std::vector<double> held) : Wavefunction(std::move(list)), held_(std::move(held)) {}

  void read(Index first, std::span<double> amplitudes) const override {
    const Stretch own{basis().first_held(), basis().first_held() + std::ssize(held_)};
    const Stretch part = own.within({first, first + std::ssize(amplitudes)});
    std::ranges::fill(amplitudes, 0);
    for (Index i = part.begin; i < part.end; ++i) amplitudes[i - first] = held_[i - own.begin];
    basis().ranks()->allreduce(amplitudes, Reduction::sum);
  }

 private:
  std::vector<double> held_;
};

}  // namespace

Key key_of(const Basis& basis, Determinant determinant) {
  Key key{};
  std::ranges::copy(basis.beta()[determinant.beta],
                    std::ranges::copy(basis.alpha()[determinant.alpha], key.begin()).out);
  return key;
}

WordSet keys_of(const Basis& basis, const Stretch& part) {
  WordSet keys(key_width(basis.orbitals()));
  for (Index i = part.begin; i < part.end; ++i) keys.insert(key_of(basis, basis[i]).data());
  return keys;
}

Basis list_of(int orbitals, const WordSet& keys) {
  const int words = words_for(orbitals);
  std::vector<Word> alpha;
  std::vector<Word> beta;
  for (auto key = keys.words().begin(); key != keys.words().end(); key += key_width(orbitals)) {
    alpha.insert(alpha.end(), key, key + words);
    beta.insert(beta.end(), key + words, key + key_width(orbitals));
  }
  return Basis::from_determinants(orbitals, alpha, beta);
}

std::vector<double> amplitudes_of(const Wavefunction& state, const Stretch& part) {
  std::vector<double> amplitudes;
  amplitudes.reserve(part.size());
  state.for_each_slab([&](Index first, std::span<const double> slab) {
    const std::span wanted = Stretch{0, std::ssize(slab)}.within(part.counted_from(first)).of(slab);
    amplitudes.insert(amplitudes.end(), wanted.begin(), wanted.end());
  });
  return amplitudes;
}

std::shared_ptr<const Wavefunction> restricted(const Wavefunction& state, const Basis& part) {
  const Basis& list = state.basis();
  std::vector<double> held;
  state.for_each_slab([&](Index first, std::span<const double> slab) {
    for (Index k = 0; const Determinant next : list.read(first, std::ssize(slab))) {
      if (held.size() < part.list().size() && key_of(list, next) == key_of(part, part.list()[held.size()]))
        held.push_back(slab[k]);
      ++k;
    }
  });
  return std::make_shared<ShardedWavefunction>(part, std::move(held));
}

}  // namespace sbd
