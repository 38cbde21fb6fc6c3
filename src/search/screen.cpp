#include "search/screen.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <random>

#include "core/threads.h"
#include "davidson/correction.h"
#include "device/smallest.h"
#include "sbd/core/phase.h"

namespace sbd {
namespace {

Index screen_size(const SearchTask& task, int sector) {
  return sbd::screen_size(task.request, task.model.dimension(sector));
}

/// The seed of one root's random numbers.
std::uint32_t stream_of(const SearchRequest& request, int root) {
  constexpr std::uint64_t golden_ratio = 0x9e3779b97f4a7c15U;
  return static_cast<std::uint32_t>(static_cast<std::uint64_t>(request.seed) * golden_ratio >> 32U) + root;
}

SmallestElements lowest_diagonal(const SearchTask& task, int sector, Index count) {
  Device& device = task.team.device();
  if (task.penalty) {
    const PenalizedHamiltonian penalized(task.team, task.model, sector, *task.penalty);
    return {device, penalized.diagonal(), penalized.size(), count};
  }
  const Buffer<double> diagonal = task.model.diagonal(sector);
  return {device, diagonal.data(), diagonal.size(), count};
}

struct Candidate {
  double energy;
  double label;  // Plus one, so that a place which no rank filled is 0.
  auto operator<=>(const Candidate&) const = default;
};

/// Per sector, the lowest basis functions of every rank. They are the same on each.
std::vector<std::vector<Candidate>> find_candidates(const SearchTask& task, const std::vector<int>& sectors) {
  const Communicator& host = *task.team.host();
  const Index owners = Index{task.team.grid().alpha} * task.team.grid().beta;
  std::vector<std::vector<Candidate>> candidates;
  candidates.reserve(sectors.size());
  for (int sector : sectors) candidates.emplace_back(owners * screen_size(task, sector));
  host.run_together([&] {
    if (task.team.place().task != 0) return;
    std::vector<SmallestElements> searches;
    for (int sector : sectors) {
      searches.push_back(lowest_diagonal(task, sector, screen_size(task, sector)));
    }
    task.team.device().synchronize();
    std::vector<std::vector<Element>> lowest(sectors.size());
    for_each_on_threads(std::ssize(sectors), [&](Index i) { lowest[i] = searches[i].elements(); });
    for (std::size_t i = 0; i < sectors.size(); ++i) {
      std::vector<Index> elements;
      for (const Element& element : lowest[i]) elements.push_back(element.index);
      Candidate* own = &candidates[i][host.rank() * (std::ssize(candidates[i]) / owners)];
      for (Index k = 0; const std::optional<Label> label : task.model.labels(sectors[i], elements)) {
        if (label) own[k] = {lowest[i][k].value, static_cast<double>(*label + 1)};
        ++k;
      }
    }
  });
  for (std::vector<Candidate>& some : candidates)
    host.allreduce({&some.front().energy, 2 * some.size()}, Reduction::sum);
  return candidates;
}

std::vector<Label> lowest_labels(std::vector<Candidate> candidates, Index count) {
  std::erase_if(candidates, [](const Candidate& candidate) { return candidate.label == 0; });
  std::sort(candidates.begin(), candidates.end());
  std::vector<Label> labels;
  for (const Candidate& candidate : std::span(candidates).first(std::min<std::size_t>(count, candidates.size()))) {
    labels.push_back(static_cast<Label>(candidate.label) - 1);
  }
  return labels;
}

Spectrum spectrum_of(const SearchTask& task, const Screen& screen) {
  Eigen::MatrixXd matrix = task.model.elements(screen.sector, screen.labels);
  if (const std::optional<Penalty>& penalty = task.penalty) {
    Eigen::MatrixXd excess = penalty->observable->elements(screen.sector, screen.labels);
    excess.diagonal().array() -= penalty->target;
    if (penalty->squared) excess *= excess;
    matrix += penalty->strength * excess;
  }
  return diagonalize(matrix);
}

}  // namespace

// A dense diagonalization costs size^3, so this keeps it a small part of the solve.
Index screen_size(const SearchRequest& request, Index dimension) {
  constexpr Index shortcut_dimension = 128;
  const auto affordable = static_cast<Index>(2 * std::pow(dimension, 0.25));
  const Index size = std::clamp<Index>(affordable, 48, 400) + Index{12} * (request.roots - 1);
  if (!request.dense_shortcut) return std::min({size, std::max<Index>(dimension / 4, request.roots), dimension});
  return dimension <= std::max(size, shortcut_dimension) ? dimension : size;
}

void Screen::write_start(const SearchTask& task, Operator& hamiltonian, int root, int block, double* vector) const {
  // The error that the screen may make in a gap. It grows with the correlation that the screen itself shows.
  const double lowest_diagonal = spectrum.vectors.row(0).cwiseAbs2().dot(spectrum.values);
  const double closeness = std::max(0.05 * task.model.energy_unit(), (lowest_diagonal - spectrum.values[0]) / 2);
  const Index size = spectrum.values.size();
  Eigen::VectorXd mixture = Eigen::VectorXd::Zero(size);
  std::mt19937 random(stream_of(task.request, root));
  for (Index state = block; state < size && !complete; ++state) {
    const double gap = spectrum.values[state] - spectrum.values[block - 1];
    const double sign = random() % 2 == 0 ? 1 : -1;
    const double jitter = 0.5 + 0.5 * static_cast<double>(random()) / std::mt19937::max();
    mixture[state] = sign * jitter * (std::exp(-gap / closeness) + 0.02 / std::sqrt(size));
  }
  if (mixture.norm() > 0.7) mixture *= 0.7 / mixture.norm();
  mixture[root] = 1;

  const Eigen::VectorXd coefficients = spectrum.vectors * mixture;

  // A hidden state that lies `gap` lower holds the residual above overlap * gap until it is found. Where that is below
  // the tolerance even for a large gap, noise would only spoil the start vector's zeros.
  const double large_gap = 0.1 * task.model.energy_unit();
  Device& device = task.team.device();
  const double overlap = noise_overlap(task.model.dimension(sector));
  if (complete || overlap * large_gap < task.plan.tolerance) {
    zero(device, vector, hamiltonian.size());
  } else {
    task.model.randomize(sector, stream_of(task.request, root), vector);
    hamiltonian.for_each_diagonal_slab([&](Index first, Index count, const double* diagonal) {
      damp(device, count, diagonal, spectrum.values[0], task.model.energy_unit(), std::numbers::sqrt3 * overlap,
           vector + first);
    });
  }
  task.model.add(sector, labels, {coefficients.data(), labels.size()}, vector);
}

std::vector<Screen> screen_sectors(const SearchTask& task, const std::vector<int>& sectors) {
  const Phase phase("screen");
  std::vector<std::vector<Candidate>> candidates = find_candidates(task, sectors);

  const Phase dense("diagonalize");
  std::vector<Screen> screens(sectors.size());
  for_each_on_threads(std::ssize(sectors), [&](Index i) {
    const Index size = screen_size(task, sectors[i]);
    screens[i] = {sectors[i],
                  lowest_labels(std::move(candidates[i]), size),
                  {},
                  size == task.model.dimension(sectors[i]) && !task.has_locked(sectors[i])};
    if (std::ssize(screens[i].labels) < size) throw_overflow();  // They lie above the padding.
    screens[i].spectrum = spectrum_of(task, screens[i]);
  });
  std::ranges::stable_sort(screens, {}, [](const Screen& screen) { return screen.spectrum.values[0]; });
  return screens;
}

}  // namespace sbd
