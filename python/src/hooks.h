// Runs the library without the GIL, so that it still hears Ctrl-C and calls back.
#pragma once

#include <atomic>
#include <chrono>
#include <thread>

#include "bindings.h"
#include "sbd/sbd.h"

#ifdef SBD_HAVE_MPI
#include "sbd/parallel/mpi.h"
#endif

namespace sbd::python {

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

 private:
  using Clock = std::chrono::steady_clock;
  static constexpr std::chrono::milliseconds poll_interval{50};

  nb::handle on_iteration_;
  std::thread::id caller_ = std::this_thread::get_id();
  Clock::time_point next_poll_ = Clock::now() + poll_interval;
  std::atomic<bool> stopped_ = false;
  std::exception_ptr error_;  ///< Guarded by the GIL.
};

/// From the Fortran handle that mpi4py's Comm.py2f() gives.
inline std::shared_ptr<const Communicator> to_communicator(std::optional<int> handle) {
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
    return work(hooks.attach(options), hooks);
  }();
  hooks.finish(communicator);
  return result;
}

}  // namespace sbd::python
