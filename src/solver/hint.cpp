#include "sbd/solver/hint.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "sbd/core/error.h"
#include "sbd/core/phase.h"

namespace sbd {

template <class Visitor>
void Hint::for_each_slab(Visitor visit) const {
  const Phase phase("read start vector");
  const Basis& basis = wavefunction_->basis();
  std::vector<Determinant> determinants;
  wavefunction_->for_each_slab([&](Index first, std::span<const double> amplitudes) {
    determinants.resize(amplitudes.size());
#pragma omp parallel for
    for (Index k = 0; k < std::ssize(amplitudes); ++k) {
      const Determinant own = basis[first + k];
      determinants[k] = {indices_[0][own.alpha], indices_[1][own.beta]};
    }
    visit(determinants, amplitudes);
  });
}

Hint::Hint(const Problem& problem, std::shared_ptr<const Wavefunction> wavefunction)
    : problem_(problem), wavefunction_(std::move(wavefunction)) {
  const auto describe = [](const Basis& basis) {
    return fmt::format("{} alpha and {} beta electrons in {} orbitals", basis.alpha().electrons(),
                       basis.beta().electrons(), basis.orbitals());
  };
  if (describe(wavefunction_->basis()) != describe(problem.basis)) {
    throw InputError(fmt::format("the start vector has {}, but the basis has {}", describe(wavefunction_->basis()),
                                 describe(problem.basis)));
  }

  std::array<std::vector<int>, 2> irreps;
  for (const Spin spin : {Spin::alpha, Spin::beta}) {
    const StringList& own = wavefunction_->basis().strings(spin);
    const StringList& strings = problem.basis.strings(spin);
    const auto side = static_cast<std::size_t>(spin);
    for (Index i = 0; i < own.size(); ++i)
      indices_[side].push_back(static_cast<int>(strings.find(own[i]).value_or(-1)));
    for (Index i = 0; i < strings.size(); ++i) {
      irreps[side].push_back(problem.group.irrep_of({strings[i].data(), strings.words_per_string()}));
    }
  }
  for_each_slab([&](std::span<const Determinant> determinants, std::span<const double> amplitudes) {
    for (std::size_t k = 0; k < amplitudes.size(); ++k) {
      const auto [alpha, beta] = determinants[k];
      if (alpha >= 0 && beta >= 0) irrep_weights_[irreps[0][alpha] ^ irreps[1][beta]] += amplitudes[k] * amplitudes[k];
    }
  });
}

double Hint::project(const Sector& sector, double* vector) const {
  const double total = std::accumulate(irrep_weights_.begin(), irrep_weights_.end(), 0.0);
  if (irrep_weights_[sector.irrep] <= least_share * total) return 0;
  const std::shared_ptr<const Layout> layout = problem_.subspace.layout(sector);
  for_each_slab([&](std::span<const Determinant> determinants, std::span<const double> amplitudes) {
    layout->add(problem_.team.device(), determinants, amplitudes, vector);
  });
  return problem_.team.dot(vector, vector, layout->size()) / total;
}

std::vector<double> Hint::shares(double* scratch) const {
  std::vector<double> shares;
  for (const Sector& sector : problem_.subspace.sectors()) {
    zero(problem_.team.device(), scratch, problem_.subspace.layout(sector)->size());
    shares.push_back(project(sector, scratch));
  }
  return shares;
}

std::optional<Sector> Hint::heaviest_sector(double* scratch) const {
  const std::vector<double> all = shares(scratch);
  const double most = std::ranges::max(all);
  if (most == 0) return std::nullopt;
  return problem_.subspace
      .sectors()[std::ranges::find_if(all, [&](double share) { return share > most - 1e-9; }) - all.begin()];
}

}  // namespace sbd
