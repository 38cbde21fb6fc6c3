#include "support/reference.h"

#include <algorithm>
#include <bitset>
#include <cmath>
#include <numeric>
#include <random>
#include <stdexcept>
#include <unordered_map>

// NOLINTNEXTLINE(readability-identifier-naming): LAPACK's name.
extern "C" void dsyevd_(const char* job, const char* triangle, const int* size, double* matrix, const int* stride,
                        double* values, double* work, const int* work_size, int* integer_work,
                        const int* integer_work_size, int* info, std::size_t job_length, std::size_t triangle_length);

namespace sbd::test {
namespace {

/// Mode p is alpha orbital p, and mode max_orbitals + p is beta orbital p. A determinant is the product of its creation
/// operators in mode order.
constexpr int modes = 2 * max_orbitals;
using Occupation = std::bitset<modes>;

int orbital_of(int mode) { return mode % max_orbitals; }
int spin_of(int mode) { return mode / max_orbitals; }

/// The modes that were emptied in a determinant, in order, and the sign that this cost.
struct Hole {
  Index determinant;
  int sign;
  int first;
  int second;
};

using Holes = std::unordered_map<Occupation, std::vector<Hole>>;

Holes determinants_of(const Basis& basis) {
  Holes determinants;
  for (Index i = 0; i < basis.size(); ++i) {
    Occupation occupation;
    for (int p = 0; p < basis.orbitals(); ++p) {
      occupation[p] = is_occupied(basis.alpha()[basis[i].alpha].data(), p);
      occupation[max_orbitals + p] = is_occupied(basis.beta()[basis[i].beta].data(), p);
    }
    determinants[occupation].push_back({i, 1, -1, -1});
  }
  return determinants;
}

/// Applies every annihilation operator above the last one applied, and groups the outcomes by what is left.
Holes annihilate(const Holes& before) {
  Holes after;
  for (const auto& [occupation, holes] : before) {
    int sign = 1;  // The operator passes each occupied mode below its own.
    for (int mode = 0; mode < modes; ++mode) {
      if (!occupation[mode]) continue;
      for (const Hole& hole : holes) {
        if (mode > hole.second) {
          after[Occupation(occupation).reset(mode)].push_back({hole.determinant, hole.sign * sign, hole.second, mode});
        }
      }
      sign = -sign;
    }
  }
  return after;
}

/// Calls one_body(I, J, P, Q, <I| P+ Q |J>) and two_body(I, J, P, Q, R, S, <I| P+ R+ S Q |J>) for all nonzero elements
/// that conserve the spin from Q to P and from S to R. Both are overlaps of two determinants with holes.
template <class OneBody, class TwoBody>
void for_each_element(const Basis& basis, OneBody one_body, TwoBody two_body) {
  const auto for_each_overlap = [](const Holes& groups, auto visit) {
    for (const auto& [occupation, holes] : groups) {
      for (const Hole& bra : holes) {
        for (const Hole& ket : holes) visit(bra, ket, bra.sign * ket.sign);
      }
    }
  };
  const Holes singles = annihilate(determinants_of(basis));
  for_each_overlap(singles, [&](const Hole& bra, const Hole& ket, int sign) {
    one_body(bra.determinant, ket.determinant, bra.second, ket.second, sign);
  });
  for_each_overlap(annihilate(singles), [&](const Hole& bra, const Hole& ket, int sign) {
    two_body(bra.determinant, ket.determinant, bra.first, ket.first, bra.second, ket.second, sign);
    if (spin_of(ket.first) != spin_of(ket.second)) return;  // Alpha comes first, and stands for both orders.
    two_body(bra.determinant, ket.determinant, bra.first, ket.second, bra.second, ket.first, -sign);
  });
}

SpinPair spins_of(int first, int second) {
  if (spin_of(first) != spin_of(second)) return SpinPair::alpha_beta;
  return spin_of(first) == 0 ? SpinPair::alpha_alpha : SpinPair::beta_beta;
}

std::size_t pair_of(int first, int second) { return pair_index(orbital_of(first), orbital_of(second)); }

Spectrum diagonalize(Vector matrix, int size) {
  Spectrum spectrum{Vector(size), {}};
  const int work_size = 1 + 6 * size + 2 * size * size;
  const int integer_work_size = 3 + 5 * size;
  Vector work(work_size);
  std::vector<int> integer_work(integer_work_size);
  int info = 0;
  dsyevd_("V", "L", &size, matrix.data(), &size, spectrum.values.data(), work.data(), &work_size, integer_work.data(),
          &integer_work_size, &info, 1, 1);
  if (info != 0) throw std::runtime_error("LAPACK could not diagonalize the reference matrix");
  for (auto column = matrix.begin(); column != matrix.end(); column += size) {
    spectrum.vectors.emplace_back(column, column + size);
  }
  return spectrum;
}

void subtract(double factor, std::span<const double> vector, Vector& target) {
  for (std::size_t i = 0; i < target.size(); ++i) target[i] -= factor * vector[i];
}

}  // namespace

double dot(std::span<const double> left, std::span<const double> right) {
  return std::inner_product(left.begin(), left.end(), right.begin(), 0.0);
}

void Matrix::add(Index row, Index column, double value) {
  if (row == column) {
    diagonal_[row] += value;
  } else if (value != 0) {
    off_diagonal_.push_back({static_cast<std::int32_t>(row), static_cast<std::int32_t>(column), value});
  }
}

Vector Matrix::apply(std::span<const double> vector) const {
  Vector image(diagonal_.size());
  for (const Entry& entry : off_diagonal_) image[entry.row] += entry.value * vector[entry.column];
  for (std::size_t i = 0; i < image.size(); ++i) image[i] += diagonal_[i] * vector[i];
  return image;
}

double Matrix::residual(std::span<const double> vector, double value) const {
  Vector difference = apply(vector);
  subtract(value, vector, difference);
  return std::sqrt(dot(difference, difference));
}

Spectrum Matrix::spectrum() const {
  const std::size_t size = diagonal_.size();
  Vector dense(size * size);
  for (std::size_t i = 0; i < size; ++i) dense[i * size + i] = diagonal_[i];
  for (const Entry& entry : off_diagonal_) dense[entry.row * size + entry.column] += entry.value;
  return diagonalize(std::move(dense), static_cast<int>(size));
}

double Matrix::lowest_eigenvalue() const {
  std::mt19937_64 random(diagonal_.size());
  Vector next(diagonal_.size());
  std::ranges::generate(next, [&] { return std::normal_distribution()(random); });
  double norm = std::sqrt(dot(next, next));
  std::vector<Vector> krylov;
  std::vector<Vector> projection;  // Column k holds <v_j| A |v_k> for j <= k.
  while (true) {
    for (double& element : next) element /= norm;
    krylov.push_back(next);
    next = apply(next);
    Vector& column = projection.emplace_back();
    for (const Vector& vector : krylov) column.push_back(dot(vector, next));
    for (std::size_t j = 0; j < krylov.size(); ++j) subtract(column[j], krylov[j], next);
    for (const Vector& vector : krylov) subtract(dot(vector, next), vector, next);
    norm = std::sqrt(dot(next, next));

    constexpr double tolerance = 1e-7;
    const std::size_t size = krylov.size();
    if (size % 10 != 0 && norm > tolerance) continue;
    Vector dense(size * size);
    for (std::size_t k = 0; k < size; ++k) {
      for (std::size_t j = 0; j <= k; ++j) dense[j * size + k] = projection[k][j];
    }
    const Spectrum ritz = diagonalize(std::move(dense), static_cast<int>(size));
    if (norm * std::abs(ritz.vectors.front().back()) <= tolerance) return ritz.values.front();
  }
}

// H = constant + sum h_PQ P+ Q + sum_{P<R} (PQ|RS) P+ R+ S Q
Matrix hamiltonian(const Integrals& integrals, const Basis& basis) {
  Matrix matrix(basis.size(), integrals.constant());
  const std::size_t pairs = pair_count(integrals.orbitals());
  for_each_element(
      basis,
      [&](Index bra, Index ket, int p, int q, int sign) {
        matrix.add(bra, ket, sign * integrals.one_electron(static_cast<Spin>(spin_of(p)))[pair_of(p, q)]);
      },
      [&](Index bra, Index ket, int p, int q, int r, int s, int sign) {
        matrix.add(bra, ket, sign * integrals.two_electron(spins_of(p, r))[pair_of(p, q) * pairs + pair_of(r, s)]);
      });
  return matrix;
}

// S^2 = Sz (Sz + 1) + S- S+ = Sz (Sz + 1) + N_beta - sum_pq a+_p b+_q b_p a_q
Matrix spin_square(const Basis& basis) {
  const double sz = 0.5 * (basis.alpha().electrons() - basis.beta().electrons());
  Matrix matrix(basis.size(), sz * (sz + 1) + basis.beta().electrons());
  for_each_element(
      basis, [](auto...) {},
      [&](Index bra, Index ket, int p, int q, int r, int s, int sign) {
        if (s == p + max_orbitals && r == q + max_orbitals) matrix.add(bra, ket, -sign);
      });
  return matrix;
}

DensityMatrices density_matrices(const Basis& basis, std::span<const double> amplitudes) {
  const std::size_t square = static_cast<std::size_t>(basis.orbitals()) * basis.orbitals();
  const auto at = [&](int p, int q) { return orbital_of(p) * basis.orbitals() + orbital_of(q); };
  DensityMatrices matrices;
  matrices.one.fill(Vector(square));
  matrices.two.fill(Vector(square * square));
  for_each_element(
      basis,
      [&](Index bra, Index ket, int p, int q, int sign) {
        matrices.one[spin_of(p)][at(p, q)] += sign * amplitudes[bra] * amplitudes[ket];
      },
      [&](Index bra, Index ket, int p, int q, int r, int s, int sign) {
        const double value = sign * amplitudes[bra] * amplitudes[ket];
        Vector& block = matrices.two[static_cast<std::size_t>(spins_of(p, r))];
        block[at(p, q) * square + at(r, s)] += value;
        if (spin_of(p) == spin_of(r)) block[at(r, s) * square + at(p, q)] += value;
      });
  return matrices;
}

double contract(const Integrals& integrals, const DensityMatrices& matrices) {
  const int orbitals = integrals.orbitals();
  const int square = orbitals * orbitals;
  const auto pair = [&](int pq) -> std::size_t { return pair_index(pq / orbitals, pq % orbitals); };
  double energy = integrals.constant();
  for (int pq = 0; pq < square; ++pq) {
    for (const Spin spin : {Spin::alpha, Spin::beta}) {
      energy += integrals.one_electron(spin)[pair(pq)] * matrices.one[static_cast<std::size_t>(spin)][pq];
    }
    for (int rs = 0; rs < square; ++rs) {
      for (const SpinPair spins : {SpinPair::alpha_alpha, SpinPair::beta_beta, SpinPair::alpha_beta}) {
        energy += (spins == SpinPair::alpha_beta ? 1 : 0.5) *
                  integrals.two_electron(spins)[pair(pq) * pair_count(orbitals) + pair(rs)] *
                  matrices.two[static_cast<std::size_t>(spins)][pq * square + rs];
      }
    }
  }
  return energy;
}

}  // namespace sbd::test
