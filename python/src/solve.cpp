// Results, and the solver.
#include "hooks.h"

namespace sbd::python {
namespace {

template <std::size_t Count>
nb::list to_arrays(const std::array<std::vector<double>, Count>& blocks) {
  nb::list arrays;
  for (const std::vector<double>& block : blocks) arrays.append(to_array<double>(block));
  return arrays;
}

void bind_results(nb::module_& module) {
  nb::enum_<Stop>(module, "Stop")
      .value("converged", Stop::converged)
      .value("stalled", Stop::stalled)
      .value("product_limit", Stop::product_limit)
      .value("time_limit", Stop::time_limit)
      .value("memory_limit", Stop::memory_limit);

  nb::class_<Pt2>(module, "Pt2")
      .def_ro("correction", &Pt2::correction)
      .def_ro("error", &Pt2::error)
      .def_ro("variance", &Pt2::variance)
      .def_ro("variance_error", &Pt2::variance_error)
      .def_prop_ro("intruder", [](const Pt2& pt2) {
        return pt2.intruder ? std::optional(pt2.intruder->description()) : std::nullopt;
      });

  nb::class_<State>(module, "State")
      .def_ro("energy", &State::energy)
      .def_ro("residual", &State::residual)
      .def_ro("sector", &State::sector)
      .def_ro("spin_square", &State::spin_square)
      .def_ro("pt2", &State::pt2)
      .def_ro("wavefunction", &State::amplitudes)
      .def("occupancies", [](const State& state) { return to_arrays(state.occupancies); })
      .def("one_rdms",
           [](const State& state) {
             return state.density_matrices ? to_arrays(state.density_matrices->one) : nb::list();
           })
      .def("two_rdms", [](const State& state) {
        return state.density_matrices ? to_arrays(state.density_matrices->two) : nb::list();
      });

  nb::class_<Result>(module, "Result")
      .def_ro("states", &Result::states)
      .def_ro("stop", &Result::stop)
      .def_ro("spin_target_met", &Result::spin_target_met)
      .def_ro("products", &Result::products)
      .def("timings",
           [](const Result& result) {
             nb::dict seconds;
             for (const Timing& timing : result.timings) seconds[timing.name.c_str()] = timing.max_seconds;
             return seconds;
           })
      .def_prop_ro("backend", [](const Result& result) { return result.plan.backend; })
      .def_prop_ro("seconds", [](const Result& result) {
        return result.setup_seconds + result.solve_seconds + result.observables_seconds + result.pt2_seconds;
      });
}

/// A Solver, with the ranks that must hear of an interruption.
struct BoundSolver {
  BoundSolver(std::shared_ptr<const Integrals> integrals, std::optional<int> handle)
      : communicator(to_communicator(handle)), solver(std::move(integrals), communicator) {}

  Result solve(const Basis& basis, const Options& options, nb::handle on_iteration) {
    return with_hooks(options, on_iteration, *communicator,
                      [&](const Options& all, PythonHooks& /*hooks*/) { return solver.solve(basis, all); });
  }
  std::vector<Result> solve_batch(const std::vector<Basis>& bases, const Options& options, nb::handle on_iteration) {
    return with_hooks(options, on_iteration, *communicator,
                      [&](const Options& all, PythonHooks& /*hooks*/) { return solver.solve_batch(bases, all); });
  }
  Result evaluate(const std::vector<std::shared_ptr<const Wavefunction>>& states, const Options& options) {
    return with_hooks(options, nb::none(), *communicator,
                      [&](const Options& all, PythonHooks& /*hooks*/) { return solver.evaluate(states, all); });
  }

  std::shared_ptr<const Communicator> communicator;
  Solver solver;
};

}  // namespace

void bind_solve(nb::module_& module) {
  bind_results(module);
  module.attr("max_roots") = max_roots;
  nb::class_<BoundSolver>(module, "Solver")
      .def(nb::init<std::shared_ptr<const Integrals>, std::optional<int>>(), nb::arg(), nb::arg().none())
      .def("solve", &BoundSolver::solve, nb::arg(), nb::arg(), nb::arg().none())
      .def("solve_batch", &BoundSolver::solve_batch, nb::arg(), nb::arg(), nb::arg().none())
      .def("evaluate", &BoundSolver::evaluate)
      .def("set_integrals",
           [](BoundSolver& bound, std::shared_ptr<const Integrals> integrals) {
             bound.solver.set_integrals(std::move(integrals));
           })
      .def(
          "apply",
          [](BoundSolver& bound, const std::shared_ptr<const Wavefunction>& x, const Options& options) {
            return bound.solver.apply(x, options);
          },
          WithoutGil())
      .def("forget", [](BoundSolver& bound) { bound.solver.forget(); });
  module.def("gpu_available", gpu_available, WithoutGil(), "Whether this build has CUDA and finds a GPU.");
  module.def("release_cached_memory", release_cached_memory, WithoutGil(),
             "Return to the system the memory that finished solves keep for the next one.");
}

}  // namespace sbd::python
