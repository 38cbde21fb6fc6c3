#include "methods/selection/lists.h"

#include <algorithm>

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
