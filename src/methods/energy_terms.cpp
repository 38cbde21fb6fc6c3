#include "sbd/methods/energy_terms.h"

namespace sbd {

EnergyTerms energy_terms(const Integrals& integrals, const DensityMatrices& matrices) {
  const int n = integrals.orbitals();
  const Index square = Index{n} * n;
  const Index pairs = pair_count(n);

  // Contracts a packed row of integrals with a dense n by n matrix.
  const auto contract = [n](const double* packed, const double* dense) {
    double sum = 0;
    for (int pq = 0; pq < n * n; ++pq) sum += packed[pair_index(pq / n, pq % n)] * dense[pq];
    return sum;
  };

  EnergyTerms terms;
  for (const Spin spin : {Spin::alpha, Spin::beta}) {
    terms.one_body += contract(integrals.one_electron(spin).data(), matrices.one[static_cast<int>(spin)].data());
  }
  for (const SpinPair spins : {SpinPair::alpha_alpha, SpinPair::beta_beta, SpinPair::alpha_beta}) {
    const double weight = spins == SpinPair::alpha_beta ? 1 : 0.5;  // Alpha-beta stands for beta-alpha as well.
    for (int pq = 0; pq < square; ++pq) {
      terms.two_body += weight * contract(&integrals.two_electron(spins)[pair_index(pq / n, pq % n) * pairs],
                                          &matrices.two[static_cast<int>(spins)][pq * square]);
    }
  }
  return terms;
}

}  // namespace sbd
