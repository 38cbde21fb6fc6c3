#pragma once

#include <array>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "sbd/basis/wavefunction.h"
#include "sbd/chemistry/density_matrices.h"
#include "sbd/parallel/grid.h"

namespace sbd {

/// How a solve runs. Bytes and work are those of the busiest rank.
struct Plan {
  std::string backend;  ///< "cpu" or "gpu".
  std::string device;   ///< The GPU's name, or the thread count and instruction set.
  std::string engine;
  std::string transport;     ///< What moves data between ranks.
  std::string distribution;  ///< How the task axis deals out work: "contiguous" or "cyclic".
  Grid grid;
  int sectors = 1;
  int search_space = 0;
  int panels = 1;  ///< Steps in which a product streams through the buffers.
  bool mixed_precision = false;
  bool graphs = false;     ///< Whether Davidson's steps become CUDA Graphs once they recur.
  Index vector_bytes = 0;  ///< Davidson's basis and images, the diagonal, and the states found.
  Index panel_bytes = 0;
  Index table_bytes = 0;
  Index traffic_bytes = 0;   ///< Sent per FP64 product.
  double multiply_adds = 0;  ///< Per product, estimated from a sample of the strings.
  Index host_bytes = 0;      ///< The integrals, the basis and the screens, which stay on the host with any back end.
  double tolerance = 0;      ///< That of the options, or less if the elements of H are far smaller than a molecule's.

  [[nodiscard]] Index total_bytes() const { return vector_bytes + panel_bytes + table_bytes + host_bytes; }
};

/// Per-spin arrays are indexed by Spin: alpha first.
struct State {
  double energy = 0;  ///< <H>, with the constant term and without any spin penalty.
  double residual = 0;
  std::string sector;
  std::optional<double> spin_square;  ///< Absent for unrestricted integrals.
  std::array<std::vector<double>, 2> occupancies;
  std::array<std::vector<double>, 2> string_weights;  ///< Per string of the basis: the sum of |c|^2 over its partners.
  std::array<std::vector<double>, 2> string_peaks;    ///< Likewise, the largest |c|^2.
  std::optional<DensityMatrices> density_matrices;
  std::shared_ptr<const Wavefunction> amplitudes;  ///< Normalized. They stay on the device until they are read.
};

/// `memory_limit` ends a growing list, whose last states have converged.
enum class Stop : std::uint8_t { converged, stalled, product_limit, time_limit, requested, memory_limit };

/// A phase's time over the ranks. Nested phases have names such as "solve/product/same spin".
struct Timing {
  std::string name;
  Index calls = 0;
  double min_seconds = 0;
  double max_seconds = 0;
};

/// What this rank did, for checking a plan against a run.
struct Counters {
  Index peak_bytes = 0;      ///< Of the back end's memory.
  Index sent_bytes = 0;      ///< To other ranks, in products.
  double multiply_adds = 0;  ///< In products, without those on padding.
};

/// The same on every rank, apart from `counters` and the times.
struct Result {
  std::vector<State> states;  ///< Ascending in energy; fewer than asked for only if the solve was stopped early.
  Stop stop = Stop::converged;
  bool spin_target_met = true;
  Index products = 0;
  Plan plan;
  Counters counters;
  double setup_seconds = 0;
  double solve_seconds = 0;  ///< The search for the lowest states, and Davidson's iterations.
  double observables_seconds = 0;
  std::vector<Timing> timings;

  [[nodiscard]] bool converged() const { return stop == Stop::converged; }
  [[nodiscard]] double energy() const { return states.front().energy; }
};

}  // namespace sbd
