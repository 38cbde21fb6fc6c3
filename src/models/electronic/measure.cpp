#include "models/electronic/measure.h"

#include <algorithm>

#include "device/vector_operations.h"
#include "sbd/core/phase.h"

namespace sbd {
namespace {

double measure_spin_square(const ElectronicModel& model, const Eigenpair& pair) {
  const Phase phase("spin square");
  std::unique_ptr<Operator> observable;
  Buffer<double> image;
  model.team().host()->run_together([&] {
    observable = model.subspace().spin_square(model.symmetry_of(pair.sector));
    image = {model.team().device(), observable->size()};
  });
  observable->apply(pair.vector->data(), image.data(), Accuracy::fp64);
  return model.team().dot(pair.vector->data(), image.data(), image.size());
}

/// With an image of floats, which leaves an error of about 1e-7.
double measure_spin_square_leanly(const ElectronicModel& model, const Eigenpair& pair) {
  const Phase phase("spin square");
  std::unique_ptr<LeanOperator> observable;
  Buffer<float> image;
  model.team().host()->run_together([&] {
    observable = model.subspace().lean_spin_square(model.symmetry_of(pair.sector));
    image = {model.team().device(), observable->size()};
  });
  observable->apply_shifted(pair.vector->data(), image.data(), 0, Accuracy::fp64);
  const std::array<AnyVector, 2> factors{pair.vector->data(), image.data()};
  return dots_of(model.team(), image.size(), {&factors, 1}).front();
}

/// n_p is the total weight of the strings that occupy p.
void measure_occupancies(const ElectronicModel& model, const Eigenpair& pair, State& state) {
  const Phase phase("occupancies");
  StringWeights weights = model.layout(pair.sector).string_weights(model.team().device(), pair.vector->data());
  for (const Spin spin : {Spin::alpha, Spin::beta}) {
    const auto side = static_cast<std::size_t>(spin);
    std::vector<double>& sums = weights.sums[side];
    model.team().host()->allreduce(sums, Reduction::sum);
    model.team().host()->allreduce(weights.peaks[side], Reduction::max);
    const StringList& strings = model.basis().strings(spin);
    state.occupancies[side].assign(strings.orbitals(), 0);
    for (Index i = 0; i < strings.size(); ++i) {
      sums[i] *= model.team().copy_weight();
      for_each_occupied(StringView{strings[i].data(), strings.words_per_string()},
                        [&](int p) { state.occupancies[side][p] += sums[i]; });
    }
  }
  state.string_weights = std::move(weights.sums);
  state.string_peaks = std::move(weights.peaks);
}

}  // namespace

State bare_state(const ElectronicModel& model, const Eigenpair& pair) {
  State state;
  state.energy = pair.energy() + model.integrals().constant();
  state.residual = pair.residual;
  state.sector = model.name(pair.sector);
  state.amplitudes = model.amplitudes(pair);
  return state;
}

State measure(const ElectronicModel& model, const Eigenpair& pair, const Plan& plan, bool had_spin_target,
              bool density_matrices) {
  State state = bare_state(model, pair);
  measure_occupancies(model, pair, state);
  if (model.integrals().restricted()) {
    const auto measure_it = plan.lean_vectors ? measure_spin_square_leanly : measure_spin_square;
    state.spin_square = std::max(had_spin_target ? pair.target.mean : measure_it(model, pair), 0.0);
  }
  if (density_matrices) {
    const Phase phase("density matrices");
    state.density_matrices = model.subspace().density_matrices(model.symmetry_of(pair.sector), pair.vector->data());
  }
  return state;
}

}  // namespace sbd
