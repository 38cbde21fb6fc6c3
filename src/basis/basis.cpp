#include "sbd/basis/basis.h"

#include <fmt/core.h>

#include <algorithm>

#include "sbd/core/error.h"

namespace sbd {

Basis::Basis(Data data) : data_(std::make_shared<const Data>(std::move(data))) {
  if (alpha().orbitals() != beta().orbitals()) {
    throw InputError(
        fmt::format("alpha strings have {} orbitals, but beta strings have {}", alpha().orbitals(), beta().orbitals()));
  }
}

Basis::Basis(StringList alpha, StringList beta) : Basis(Data{std::move(alpha), std::move(beta), {}}) {}

Basis Basis::from_determinants(int orbitals, std::span<const Word> alpha, std::span<const Word> beta) {
  if (alpha.size() != beta.size()) throw InputError("a determinant list needs as many alpha strings as beta strings");
  Data data{{orbitals, {alpha.begin(), alpha.end()}}, {orbitals, {beta.begin(), beta.end()}}, {}};
  const Index words = words_for(orbitals);
  const Index count = std::ssize(alpha) / words;
  data.list.resize(count);
#pragma omp parallel for
  for (Index k = 0; k < count; ++k) {
    data.list[k] = {static_cast<std::int32_t>(*data.alpha.find(alpha.subspan(k * words, words))),
                    static_cast<std::int32_t>(*data.beta.find(beta.subspan(k * words, words)))};
  }
  std::sort(data.list.begin(), data.list.end());
  data.list.erase(std::unique(data.list.begin(), data.list.end()), data.list.end());
  return Basis(std::move(data));
}

std::optional<Index> Basis::find(Determinant determinant) const {
  if (is_product()) return determinant.alpha * beta().size() + determinant.beta;
  const auto found = std::lower_bound(data_->list.begin(), data_->list.end(), determinant);
  if (found == data_->list.end() || *found != determinant) return std::nullopt;
  return found - data_->list.begin();
}

}  // namespace sbd
