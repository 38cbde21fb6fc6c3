#include "models/electronic/integrals/energy_scale.h"

#include <algorithm>
#include <cmath>

namespace sbd {
namespace {

double two_electron(const Integrals& integrals, int p, int q, int r, int s) {
  return integrals.two_electron()[pair_index(p, q) * Index{pair_count(integrals.orbitals())} + pair_index(r, s)];
}

/// The largest of an orbital's repulsion, hopping and exchange. Its own energy does not count, as a shift of all
/// orbital energies changes no state.
double coupling(const Integrals& integrals, int p) {
  double largest = 0;
  for (int q = 0; q < integrals.orbitals(); ++q) {
    largest = std::max(largest, std::abs(two_electron(integrals, p, q, p, q)));
    if (q != p) largest = std::max(largest, std::abs(integrals.one_electron()[pair_index(p, q)]));
  }
  return largest;
}

/// Of the values of strength(p) that are not zero, or 0. A few core or bath orbitals do not move it.
template <class Strength>
double median_over_orbitals(int orbitals, Strength strength) {
  std::vector<double> values;
  for (int p = 0; p < orbitals; ++p) {
    if (const double value = strength(p); value > 0) values.push_back(value);
  }
  std::ranges::sort(values);
  return values.empty() ? 0 : values[values.size() / 2];
}

}  // namespace

double energy_unit(const Integrals& integrals) {
  constexpr double weakest_in_hartree = 0.05;  // Diffuse orbitals repel with about 0.1, and compact ones with 2.
  constexpr double strongest_in_hartree = 4;
  double typical = median_over_orbitals(integrals.orbitals(), [&](int p) { return coupling(integrals, p); });
  if (typical == 0) {
    typical = median_over_orbitals(integrals.orbitals(),
                                   [&](int p) { return std::abs(integrals.one_electron()[pair_index(p, p)]); });
  }
  return typical == 0 || (typical >= weakest_in_hartree && typical <= strongest_in_hartree) ? 1 : typical;
}

double scaled_tolerance(double tolerance, double unit, double usual) {
  return std::min(tolerance, std::max(tolerance, usual) * unit);
}

double spectral_width(const Integrals& integrals, int electrons) {
  double one_body = 0;
  double repulsion = 0;
  for (int p = 0; p < integrals.orbitals(); ++p) {
    for (int q = 0; q < integrals.orbitals(); ++q) {
      one_body += std::abs(integrals.one_electron()[pair_index(p, q)]);
      repulsion = std::max(repulsion, std::abs(two_electron(integrals, p, p, q, q)));
    }
  }
  return 2 * one_body + repulsion * electrons * electrons;
}

}  // namespace sbd
