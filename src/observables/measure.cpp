#include "sbd/observables/measure.h"

#include <algorithm>

#include "sbd/core/phase.h"

namespace sbd {
namespace {

double measure_spin_square(const Problem& problem, const Eigenpair& pair) {
  const Phase phase("spin square");
  std::unique_ptr<Operator> observable;
  Buffer<double> image;
  problem.team.host()->run_together([&] {
    observable = problem.subspace.spin_square(pair.sector);
    image = {problem.team.device(), observable->size()};
  });
  observable->apply(pair.vector->data(), image.data(), Accuracy::fp64);
  return problem.team.dot(pair.vector->data(), image.data(), image.size());
}

/// n_p is the total weight of the strings that occupy p.
void measure_occupancies(const Problem& problem, const Eigenpair& pair, State& state) {
  const Phase phase("occupancies");
  StringWeights weights =
      problem.subspace.layout(pair.sector)->string_weights(problem.team.device(), pair.vector->data());
  for (const Spin spin : {Spin::alpha, Spin::beta}) {
    const auto side = static_cast<std::size_t>(spin);
    std::vector<double>& sums = weights.sums[side];
    problem.team.host()->allreduce(sums, Reduction::sum);
    problem.team.host()->allreduce(weights.peaks[side], Reduction::max);
    const StringList& strings = problem.basis.strings(spin);
    state.occupancies[side].assign(strings.orbitals(), 0);
    for (Index i = 0; i < strings.size(); ++i) {
      sums[i] *= problem.team.copy_weight();
      for_each_occupied(StringView{strings[i].data(), strings.words_per_string()},
                        [&](int p) { state.occupancies[side][p] += sums[i]; });
    }
  }
  state.string_weights = std::move(weights.sums);
  state.string_peaks = std::move(weights.peaks);
}

}  // namespace

State measure(const Problem& problem, const Eigenpair& pair, bool density_matrices) {
  State state = bare_state(problem, pair);
  measure_occupancies(problem, pair, state);
  if (problem.integrals.restricted()) {
    state.spin_square = std::max(problem.penalty ? pair.spin.spin_square : measure_spin_square(problem, pair), 0.0);
  }
  if (density_matrices) {
    const Phase phase("density matrices");
    state.density_matrices = problem.subspace.density_matrices(pair.sector, pair.vector->data());
  }
  return state;
}

}  // namespace sbd
