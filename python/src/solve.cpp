// Results, and a solver that runs without the GIL and still hears Ctrl-C.
#include <atomic>
#include <chrono>
#include <thread>

#include "bindings.h"
#include "sbd/sbd.h"

#ifdef SBD_HAVE_MPI
#include "sbd/parallel/mpi.h"
#endif

namespace sbd::python {
namespace {

/// Lets Python run during a solve: its signal handlers, and the caller's callback. If either raises, the solve stops.
class PythonHooks {
 public:
  explicit PythonHooks(nb::handle on_iteration) : on_iteration_(on_iteration) {}

  [[nodiscard]] Options attach(Options options) {
    options.callbacks.should_stop = [this] {
      // Signal handlers run in one thread only, and waiting for the GIL at every step would slow small solves.
      if (std::this_thread::get_id() == caller_ && Clock::now() >= next_poll_) {
        run_python([] {
          if (PyErr_CheckSignals() != 0) throw nb::python_error();
        });
        next_poll_ = Clock::now() + poll_interval;
      }
      return stopped_.load();
    };
    if (!on_iteration_.is_none()) {
      options.callbacks.on_iteration = [this](const Iteration& step) {
        run_python([&] { on_iteration_(step.products, to_array(step.energies), step.residual); });
      };
    }
    return options;
  }

  /// Collective. Raises what stopped the solve on this rank, or KeyboardInterrupt if another rank stopped it.
  void finish(const Communicator& communicator) {
    if (communicator.reduced(stopped_ ? 1 : 0, Reduction::max) == 0) return;
    if (error_) std::rethrow_exception(error_);
    PyErr_SetString(PyExc_KeyboardInterrupt, "another rank stopped the solve");
    throw nb::python_error();
  }

 private:
  using Clock = std::chrono::steady_clock;
  static constexpr std::chrono::milliseconds poll_interval{50};

  template <class Work>
  void run_python(Work work) {
    const nb::gil_scoped_acquire locked;
    try {
      if (!stopped_) work();
    } catch (const nb::python_error&) {
      error_ = std::current_exception();
      stopped_ = true;
    }
  }

  nb::handle on_iteration_;
  std::thread::id caller_ = std::this_thread::get_id();
  Clock::time_point next_poll_ = Clock::now() + poll_interval;
  std::atomic<bool> stopped_ = false;
  std::exception_ptr error_;  ///< Guarded by the GIL.
};

/// From the Fortran handle that mpi4py's Comm.py2f() gives.
std::shared_ptr<const Communicator> to_communicator(std::optional<int> handle) {
  if (!handle) return serial_communicator();
#ifdef SBD_HAVE_MPI
  return mpi_communicator(MPI_Comm_f2c(*handle));
#else
  throw BackendError("this build of fastsbd has no MPI, so ranks cannot solve together; install it from source");
#endif
}

template <class Work>
auto with_hooks(const Options& options, nb::handle on_iteration, const Communicator& communicator, Work work) {
  PythonHooks hooks(on_iteration);
  auto result = [&] {
    const nb::gil_scoped_release unlocked;
    return work(hooks.attach(options));
  }();
  hooks.finish(communicator);
  return result;
}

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
      .value("time_limit", Stop::time_limit);

  nb::class_<State>(module, "State")
      .def_ro("energy", &State::energy)
      .def_ro("residual", &State::residual)
      .def_ro("sector", &State::sector)
      .def_ro("spin_square", &State::spin_square)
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
        return result.setup_seconds + result.solve_seconds + result.observables_seconds;
      });
}

/// A Solver, with the ranks that must hear of an interruption.
struct BoundSolver {
  BoundSolver(std::shared_ptr<const Integrals> integrals, std::optional<int> handle)
      : communicator(to_communicator(handle)), solver(std::move(integrals), communicator) {}

  Result solve(const Basis& basis, const Options& options, nb::handle on_iteration) {
    return with_hooks(options, on_iteration, *communicator,
                      [&](const Options& all) { return solver.solve(basis, all); });
  }
  std::vector<Result> solve_batch(const std::vector<Basis>& bases, const Options& options, nb::handle on_iteration) {
    return with_hooks(options, on_iteration, *communicator,
                      [&](const Options& all) { return solver.solve_batch(bases, all); });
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
