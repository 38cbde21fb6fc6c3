#include "sbd/chemistry/integrals.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "sbd/core/error.h"

namespace sbd {
namespace {

double finite(double value) {
  if (!std::isfinite(value)) throw InputError(fmt::format("an integral is {}; integrals must be finite", value));
  return value;
}

}  // namespace

Integrals::Integrals(int orbitals, Orbitals kind) : orbitals_(orbitals), kind_(kind) {
  if (orbitals < 1 || orbitals > max_orbitals) {
    throw InputError(fmt::format("{} orbitals were given; the limits are 1 and {}", orbitals, max_orbitals));
  }
  const std::size_t pairs = pair_count(orbitals);
  for (std::size_t spin = 0; spin <= slot(Spin::beta); ++spin) one_[spin].resize(pairs);
  for (std::size_t spins = 0; spins <= slot(SpinPair::alpha_beta); ++spins) two_[spins].resize(pairs * pairs);
}

Index Integrals::bytes(int orbitals, Orbitals kind) {
  const Index pairs = pair_count(orbitals);
  return Index{sizeof(double)} * pairs * (kind == Orbitals::restricted ? 1 + pairs : 2 + 3 * pairs);
}

void Integrals::set_constant(double value) { constant_ = finite(value); }

void Integrals::set_one_electron(int p, int q, double value, Spin spin) {
  one_[slot(spin)][checked_pair(p, q)] = finite(value);
}

void Integrals::set_two_electron(int p, int q, int r, int s, double value, SpinPair spins) {
  const std::size_t pq = checked_pair(p, q);
  const std::size_t rs = checked_pair(r, s);
  const std::size_t pairs = pair_count(orbitals_);
  std::vector<double>& block = two_[slot(spins)];
  block[pq * pairs + rs] = finite(value);
  if (restricted() || spins != SpinPair::alpha_beta) block[rs * pairs + pq] = value;
}

std::vector<std::span<double>> Integrals::storage() {
  return {std::span(&constant_, 1), one_[0], one_[1], two_[0], two_[1], two_[2]};
}

std::size_t Integrals::checked_pair(int p, int q) const {
  if (std::min(p, q) < 0 || std::max(p, q) >= orbitals_) {
    throw InputError(fmt::format("the orbital pair ({}, {}) is outside 0 to {}", p, q, orbitals_ - 1));
  }
  return pair_index(p, q);
}

}  // namespace sbd
