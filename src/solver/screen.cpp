#include "sbd/solver/screen.h"

#include <algorithm>
#include <cmath>
#include <exception>
#include <numbers>
#include <random>

#include "sbd/chemistry/slater_condon.h"
#include "sbd/core/phase.h"
#include "sbd/linalg/smallest.h"
#include "sbd/solver/correction.h"

namespace sbd {
namespace {

Index screen_size(const Problem& problem, const Sector& sector) {
  return sbd::screen_size(problem.options, problem.subspace.dimension(sector));
}

/// The seed of one root's random numbers.
std::uint32_t stream_of(const Options& options, int root) {
  constexpr std::uint64_t golden_ratio = 0x9e3779b97f4a7c15U;
  return static_cast<std::uint32_t>(options.seed * golden_ratio >> 32U) + root;
}

/// Calls work(i) for every i below `count` on the host's threads, and throws what any call threw.
template <class Work>
void on_threads(Index count, Work work) {
  std::exception_ptr failure;
#pragma omp parallel for schedule(dynamic)
  for (Index i = 0; i < count; ++i) {
    try {
      work(i);
    } catch (...) {
#pragma omp critical
      failure = std::current_exception();
    }
  }
  if (failure) std::rethrow_exception(failure);
}

SmallestElements lowest_diagonal(const Problem& problem, const Sector& sector, Index count) {
  Device& device = problem.team.device();
  if (problem.penalty) {
    const PenalizedHamiltonian penalized(problem.team, problem.subspace, sector, *problem.penalty);
    return {device, penalized.diagonal(), penalized.size(), count};
  }
  const Buffer<double> diagonal = problem.subspace.diagonal(sector);
  return {device, diagonal.data(), diagonal.size(), count};
}

struct Candidate {
  double energy;
  double alpha;  // Plus one, so that a place which no rank filled is 0.
  double beta;
  auto operator<=>(const Candidate&) const = default;
};

/// Per sector, the lowest determinants of every rank. They are the same on each.
std::vector<std::vector<Candidate>> find_candidates(const Problem& problem, const std::vector<Sector>& sectors) {
  const Communicator& host = *problem.team.host();
  const Index owners = Index{problem.team.grid().alpha} * problem.team.grid().beta;
  std::vector<std::vector<Candidate>> candidates;
  candidates.reserve(sectors.size());
  for (const Sector& sector : sectors) candidates.emplace_back(owners * screen_size(problem, sector));
  host.run_together([&] {
    if (problem.team.place().task != 0) return;
    std::vector<std::shared_ptr<const Layout>> layouts;
    std::vector<SmallestElements> searches;
    for (const Sector& sector : sectors) {
      layouts.push_back(problem.subspace.layout(sector));
      searches.push_back(lowest_diagonal(problem, sector, screen_size(problem, sector)));
    }
    problem.team.device().synchronize();
    on_threads(std::ssize(sectors), [&](Index i) {
      auto next = candidates[i].begin() + host.rank() * (std::ssize(candidates[i]) / owners);
      for (const Element& element : searches[i].elements()) {
        if (const auto found = layouts[i]->determinant(element.index)) {
          *next++ = {element.value, found->alpha + 1.0, static_cast<double>(found->beta)};
        }
      }
    });
  });
  for (std::vector<Candidate>& some : candidates)
    host.allreduce({&some.front().energy, 3 * some.size()}, Reduction::sum);
  return candidates;
}

std::vector<Determinant> lowest_determinants(std::vector<Candidate> candidates, Index count) {
  std::erase_if(candidates, [](const Candidate& candidate) { return candidate.alpha == 0; });
  std::sort(candidates.begin(), candidates.end());
  std::vector<Determinant> determinants;
  for (const Candidate& candidate : std::span(candidates).first(std::min<std::size_t>(count, candidates.size()))) {
    determinants.push_back({static_cast<int>(candidate.alpha) - 1, static_cast<int>(candidate.beta)});
  }
  return determinants;
}

/// The basis function of a determinant is norm (|a b> + flip |b a>).
double norm_of(const Sector& sector, Determinant determinant) {
  if (sector.flip == 0) return 1;
  return determinant.alpha == determinant.beta ? 0.5 : std::numbers::sqrt2 / 2;
}

/// The matrix of an operator, given its element(bra alpha, bra beta, ket alpha, ket beta) between determinants.
template <class Rule>
Eigen::MatrixXd matrix_of(const Basis& basis, const Screen& screen, Rule element) {
  const StringTable alpha{basis.alpha().words().data(), basis.alpha().words_per_string()};
  const StringTable beta{basis.beta().words().data(), basis.beta().words_per_string()};
  const Index size = std::ssize(screen.determinants);
  Eigen::MatrixXd matrix(size, size);
#pragma omp taskloop default(shared) grainsize(6)  // For the threads that have no sector of their own.
  for (Index i = 0; i < size; ++i) {
    for (Index j = 0; j <= i; ++j) {
      const Determinant bra = screen.determinants[i];
      const Determinant ket = screen.determinants[j];
      double value = element(alpha[bra.alpha], beta[bra.beta], alpha[ket.alpha], beta[ket.beta]);
      if (screen.sector.flip != 0) {
        value += screen.sector.flip * element(alpha[bra.alpha], beta[bra.beta], alpha[ket.beta], beta[ket.alpha]);
        value *= 2 * norm_of(screen.sector, bra) * norm_of(screen.sector, ket);
      }
      matrix(i, j) = matrix(j, i) = value;
    }
  }
  return matrix;
}

Spectrum spectrum_of(const Problem& problem, const Screen& screen) {
  const IntegralsView integrals = view_of(problem.integrals);
  Eigen::MatrixXd matrix =
      matrix_of(problem.basis, screen, [&](const auto&... strings) { return integrals.element(strings...); });
  if (problem.penalty) {
    Eigen::MatrixXd excess =
        matrix_of(problem.basis, screen, [](const auto&... strings) { return spin_square_element(strings...); });
    excess.diagonal().array() -= problem.penalty->target;
    if (problem.penalty->squared) excess *= excess;
    matrix += problem.penalty->strength * excess;
  }
  return diagonalize(matrix);
}

}  // namespace

// A dense diagonalization costs size^3, so this keeps it a small part of the solve.
Index screen_size(const Options& options, Index dimension) {
  constexpr Index shortcut_dimension = 128;
  const auto affordable = static_cast<Index>(2 * std::pow(dimension, 0.25));
  const Index size = std::clamp<Index>(affordable, 48, 400) + Index{12} * (options.roots - 1);
  if (!options.dense_shortcut) return std::min({size, std::max<Index>(dimension / 4, options.roots), dimension});
  return dimension <= std::max(size, shortcut_dimension) ? dimension : size;
}

void Screen::write_start(const Problem& problem, const Operator& hamiltonian, int root, int block,
                         double* vector) const {
  // The error that the screen may make in a gap. It grows with the correlation that the screen itself shows.
  const double lowest_diagonal = spectrum.vectors.row(0).cwiseAbs2().dot(spectrum.values);
  const double closeness = std::max(0.05 * problem.energy_unit, (lowest_diagonal - spectrum.values[0]) / 2);
  const Index size = spectrum.values.size();
  Eigen::VectorXd mixture = Eigen::VectorXd::Zero(size);
  std::mt19937 random(stream_of(problem.options, root));
  for (Index state = block; state < size && !complete; ++state) {
    const double gap = spectrum.values[state] - spectrum.values[block - 1];
    const double sign = random() % 2 == 0 ? 1 : -1;
    const double jitter = 0.5 + 0.5 * static_cast<double>(random()) / std::mt19937::max();
    mixture[state] = sign * jitter * (std::exp(-gap / closeness) + 0.02 / std::sqrt(size));
  }
  if (mixture.norm() > 0.7) mixture *= 0.7 / mixture.norm();
  mixture[root] = 1;

  Eigen::VectorXd amplitudes = spectrum.vectors * mixture;
  for (Index i = 0; i < size; ++i) amplitudes[i] *= sector.flip == 0 ? 1 : 2 * norm_of(sector, determinants[i]);

  // A hidden state that lies `gap` lower holds the residual above overlap * gap until it is found. Where that is below
  // the tolerance even for a large gap, noise would only spoil the start vector's zeros.
  const double large_gap = 0.1 * problem.energy_unit;
  Device& device = problem.team.device();
  const std::shared_ptr<const Layout> layout = problem.subspace.layout(sector);
  const double overlap = noise_overlap(problem.subspace.dimension(sector));
  if (complete || overlap * large_gap < problem.plan.tolerance) {
    zero(device, vector, layout->size());
  } else {
    layout->randomize(device, stream_of(problem.options, root), vector);
    damp(device, layout->size(), hamiltonian.diagonal(), spectrum.values[0], problem.energy_unit,
         std::numbers::sqrt3 * overlap, vector);
  }
  layout->add(device, determinants, {amplitudes.data(), determinants.size()}, vector);
}

std::vector<Screen> screen_sectors(const Problem& problem, const std::vector<Sector>& sectors) {
  const Phase phase("screen");
  std::vector<std::vector<Candidate>> candidates = find_candidates(problem, sectors);

  const Phase dense("diagonalize");
  std::vector<Screen> screens(sectors.size());
  on_threads(std::ssize(sectors), [&](Index i) {
    const Index size = screen_size(problem, sectors[i]);
    screens[i] = {sectors[i],
                  lowest_determinants(std::move(candidates[i]), size),
                  {},
                  size == problem.subspace.dimension(sectors[i]) && !problem.has_locked(sectors[i])};
    if (std::ssize(screens[i].determinants) < size) throw_overflow();  // They lie above the padding.
    screens[i].spectrum = spectrum_of(problem, screens[i]);
  });
  std::ranges::stable_sort(screens, {}, [](const Screen& screen) { return screen.spectrum.values[0]; });
  return screens;
}

}  // namespace sbd
