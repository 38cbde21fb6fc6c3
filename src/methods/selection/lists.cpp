#include "methods/selection/lists.h"

#include <algorithm>

#include "device/tuning.h"
#include "sbd/core/phase.h"

namespace sbd {

Key key_of(const Basis& basis, Index position) {
  Key key{};
  const Determinant determinant = basis[position];
  std::ranges::copy(basis.beta()[determinant.beta],
                    std::ranges::copy(basis.alpha()[determinant.alpha], key.begin()).out);
  return key;
}

WordSet keys_of(const Basis& basis) {
  WordSet keys(key_width(basis.orbitals()));
  for (Index i = 0; i < basis.size(); ++i) keys.insert(key_of(basis, i).data());
  return keys;
}

Basis list_of(int orbitals, std::initializer_list<const WordSet*> parts) {
  const int words = words_for(orbitals);
  std::vector<Word> alpha;
  std::vector<Word> beta;
  for (const WordSet* part : parts) {
    for (auto key = part->words().begin(); key != part->words().end(); key += Index{2} * words) {
      alpha.insert(alpha.end(), key, key + words);
      beta.insert(beta.end(), key + words, key + Index{2} * words);
    }
  }
  return Basis::from_determinants(orbitals, alpha, beta);
}

Basis extended(const Basis& list, std::span<const Word> keys) {
  if (keys.empty()) return list;
  const Phase phase("extend list");
  const Index words = words_for(list.orbitals());
  const Index size = list.size() + std::ssize(keys) / (2 * words);
  std::vector<Word> alpha(size * words);
  std::vector<Word> beta(size * words);
#pragma omp parallel for if (size > tuning::determinants_per_thread)
  for (Index i = 0; i < size; ++i) {
    const bool is_old = i < list.size();
    std::copy_n(is_old ? list.alpha()[list[i].alpha].data() : &keys[2 * (i - list.size()) * words], words,
                &alpha[i * words]);
    std::copy_n(is_old ? list.beta()[list[i].beta].data() : &keys[(2 * (i - list.size()) + 1) * words], words,
                &beta[i * words]);
  }
  return Basis::from_determinants(list.orbitals(), alpha, beta);
}

Basis united(std::span<const Basis> bases) {
  if (bases.size() == 1 && !bases.front().is_product()) return bases.front();
  std::vector<Word> alpha;
  std::vector<Word> beta;
  for (const Basis& basis : bases) {
    for (Index i = 0; i < basis.size(); ++i) {
      std::ranges::copy(basis.alpha()[basis[i].alpha], std::back_inserter(alpha));
      std::ranges::copy(basis.beta()[basis[i].beta], std::back_inserter(beta));
    }
  }
  return Basis::from_determinants(bases.front().orbitals(), alpha, beta);
}

}  // namespace sbd
