// The measured crossovers by which the solver chooses between ways to the same result. They were found on an H100
// with 16 Xeon cores. The shapes of a kernel, such as its tiles and threads, are part of that kernel.
#pragma once

#include "sbd/core/types.h"

namespace sbd::tuning {

/// A constant that depends on the back end.
template <class T>
struct PerBackend {
  T cpu;
  T gpu;
  constexpr T operator()(bool on_gpu) const { return on_gpu ? gpu : cpu; }
};

// The back end.

/// Starting a GPU takes some tenths of a second, in which a CPU thread solves so many determinants. Once it runs, only
/// the latency of its launches counts. More threads than these gain little.
inline constexpr Index determinants_per_gpu_start = 100'000;
inline constexpr Index determinants_per_gpu_solve = 2000;
inline constexpr Index most_useful_threads = 16;

/// A solve of at most so many determinants leaves most of a GPU idle between its launches, or scales poorly over
/// threads, so those of a batch run side by side. On the CPU, so do larger ones if they keep all threads busy.
inline constexpr PerBackend<Index> side_by_side_determinants{20'000, 2'000'000};
inline constexpr Index one_thread_determinants = 1'000'000;
inline constexpr Index most_streams = 8;

/// Shorter loops are not worth waking the threads for: light ones, those over a list, and calls of the direct engine.
inline constexpr Index parallel_elements = 4096;
inline constexpr Index determinants_per_thread = 1 << 15;
inline constexpr Index parallel_excitations = 128;

// Launches on a GPU.

/// Up to these sizes a kernel takes a few microseconds, so one of ours beats the several that cuBLAS would launch.
inline constexpr Index short_vector = 1 << 15;
inline constexpr Index small_gemm_multiply_adds = 1 << 24;

/// Beyond so many determinants, kernels hide their own launches, and CUDA Graphs gain nothing.
inline constexpr Index graph_determinants = 2'000'000;

/// A capture costs what about so many replays of a part of a step save. A whole step is captured after one plain run,
/// which keeps the GPU busy meanwhile.
inline constexpr int runs_before_capture = 12;
inline constexpr int steps_before_capture = 1;

// The product.

/// Single precision costs two more products per solve. That pays from so many determinants per irrep on, where they
/// outweigh the launches and the passes over vectors, and not within a budget of fewer products per root than these.
inline constexpr PerBackend<Index> mixed_precision_determinants{100'000, 500'000};
inline constexpr Index mixed_precision_products = 50;

/// The density above which a dense product with a one-spin Hamiltonian beats a sparse one: the ratio of their rates.
inline constexpr PerBackend<double> dense_from{0.35, 0.04};
inline constexpr PerBackend<double> dense_from_in_single_precision{0.35, 0.02};

/// An element of the direct engine costs so many multiply-adds of the factored one.
inline constexpr double direct_cost = 8;

/// Cutting up a panel of fewer elements saves nothing worth having.
inline constexpr Index small_panel = Index{1} << 22;

/// The parts of a list, in the cost of one determinant of its core's product space: a determinant of the fringe; one of
/// the list, if there is any fringe to index; a sector that has a core; and two strings of one spin in that core.
inline constexpr PerBackend<double> fringe_price{16, 32};
inline constexpr PerBackend<double> index_price{0.5, 8};
inline constexpr double core_sector_price = 20'000;
inline constexpr double string_pair_price = 0.05;

// Memory.

/// A larger search space saves few products and costs more passes over memory, which only short vectors do not feel.
/// These are the vectors beyond the least: for short ones, where a GPU runs ahead in up to 14; for long ones that are
/// one of several sectors; and for the rest.
inline constexpr Index short_search_vector = 200'000;
inline constexpr int spare_short_vectors = 9;
inline constexpr int spare_vectors_to_run_ahead = 11;
inline constexpr int spare_vectors_with_symmetry = 5;
inline constexpr int spare_long_vectors = 2;

/// For a plan of fewer bytes, asking what is free would take longer than the answer is worth.
inline constexpr Index bytes_that_fit_anywhere = Index{1} << 28;

/// Of the free memory. The rest is for libraries' own buffers, and for the error of the estimates.
inline constexpr double usable_memory = 0.95;

/// What an idle device keeps for the next solve. Beyond this, allocation is a small part of a solve, and others may
/// need the memory.
inline constexpr PerBackend<Index> idle_bytes{Index{1} << 30, Index{1} << 33};

}  // namespace sbd::tuning
