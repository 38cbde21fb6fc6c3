#pragma once

#include <functional>
#include <limits>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "sbd/basis/wavefunction.h"
#include "sbd/chemistry/engine.h"
#include "sbd/parallel/grid.h"
#include "sbd/solver/result.h"

namespace sbd {

enum class Backend : std::uint8_t { automatic, cpu, gpu };

/// `mixed` uses single precision or TF32 for most products of a large problem, and `always_mixed` of a small one too.
/// Results are always checked in FP64.
enum class Precision : std::uint8_t { mixed, fp64, always_mixed };

/// `lowest` searches every symmetry sector. `start` keeps to the sector that holds most of the first start vector.
enum class SectorChoice : std::uint8_t { lowest, start };

/// Hooks into a running solve, all optional. They are called on every rank, from the thread that called solve().
/// All ranks set the same ones.
struct Callbacks {
  std::function<void(const Plan&)> on_plan;        ///< Before the large allocations.
  std::function<void(std::string_view)> on_phase;  ///< A phase begins, such as "set-up" or "search".
  std::function<void(std::string_view)> on_note;   ///< A choice that the user may want to know of.
  std::function<void(const Iteration&)> on_iteration;

  /// Asked once per iteration. If it is true on any rank, all stop and return what they have, as Stop::requested.
  std::function<bool()> should_stop;

  /// Gets the best states so far every `checkpoint_seconds`, and before PT2. Energies, residuals and amplitudes are
  /// set.
  std::function<void(const std::vector<State>&)> on_checkpoint;
};

/// for_each_option() has their names, limits and help, for the programs and for Python.
struct Options {
  double tolerance = 1e-6;  ///< It tightens for a small H: see Plan::tolerance.
  int roots = 1;
  std::optional<double> spin_square{};
  bool density_matrices = false;

  /// Hints, matched to the basis string by string. With SectorChoice::lowest they never change which states are found.
  std::vector<std::shared_ptr<const Wavefunction>> start{};
  SectorChoice sector = SectorChoice::lowest;

  Index max_products = 0;
  double max_seconds = std::numeric_limits<double>::infinity();
  double checkpoint_seconds = std::numeric_limits<double>::infinity();  ///< Between calls of Callbacks::on_checkpoint.

  Backend backend = Backend::automatic;
  Engine engine = Engine::automatic;
  Precision precision = Precision::mixed;
  bool symmetry = true;
  bool dense_shortcut = true;
  int search_space = 0;
  Index max_memory = 0;
  Grid grid{};
  bool timings = false;

  Callbacks callbacks{};

  bool shared_memory = true;
  std::int64_t seed = 0;
  std::optional<int> device{};

  bool pt2 = false;
  double pt2_error = 1e-5;  ///< It tightens for a small H, as the tolerance does.
};

}  // namespace sbd
