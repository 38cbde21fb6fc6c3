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

// Davidson's method.

/// From so many roots on, its steps are products of matrices.
inline constexpr int least_block = 4;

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

/// The neighbours that one launch may find for the fringe: enough for its longest rows to hide among the rest.
inline constexpr PerBackend<Index> fringe_note_bytes{Index{1} << 27, Index{1} << 31};

// Selection and PT2. Work is in multiply-adds for a product, and in excitations for a list.

/// Below this work, the exact sums take no longer than the tables and rounds of a sample.
inline constexpr PerBackend<double> exact_pt2_work{1e9, 5e10};
inline constexpr PerBackend<double> exact_pt2_excitations{3e6, 1e8};

/// About a quarter of a second, after which the ranks ask whether to stop.
inline constexpr PerBackend<double> pt2_work_between_checks{2e9, 5e10};
inline constexpr PerBackend<double> pt2_couplings{1e7, 2e8};
inline constexpr PerBackend<double> excitations_between_checks{2e7, 1e9};
inline constexpr PerBackend<Index> searches_between_checks{1 << 15, 1 << 21};

/// Panels beyond this size only leave the caches sooner, and take longer to allocate.
inline constexpr PerBackend<Index> pt2_panel_bytes{Index{1} << 25, Index{1} << 28};

/// On a GPU, threads take so many runs of rows each, which spares atomic additions, unless that leaves fewer items than
/// these.
inline constexpr Index pt2_runs_per_item = 64;
inline constexpr Index pt2_items = 1 << 16;

/// Beyond so many keys, another pass over the excitations costs less than the memory of a larger table.
inline constexpr PerBackend<double> most_table_keys{5e7, 2e8};

/// Finding the parents of one determinant in a list costs as much as entering so many excitations in a table.
inline constexpr double search_cost = 300;

/// In such searches: a draw that needs none, and a pass over one determinant's vacancies.
inline constexpr double searches_per_draw = 0.05;
inline constexpr double searches_per_surveyed = 0.03;

/// For the choice of the back end, in determinants of a product's solve: a determinant of a list that is solved once,
/// one of a list that is grown, and a unit of each kind of work.
inline constexpr double determinants_per_listed = 16;
inline constexpr double determinants_per_grown = 64;
inline constexpr double determinants_per_multiply_add = 1e-4;
inline constexpr double determinants_per_excitation = 0.02;

// Memory.

/// A larger search space saves few products and costs more passes over memory, which only short vectors do not feel.
/// These are the vectors beyond the least: for short ones, where a GPU runs ahead in up to 14; for long ones that are
/// one of several sectors; and for the rest.
inline constexpr Index short_search_vector = 200'000;
inline constexpr int spare_short_vectors = 9;
inline constexpr int spare_vectors_to_run_ahead = 11;
inline constexpr int spare_vectors_with_symmetry = 5;
inline constexpr int spare_long_vectors = 2;

/// A plan compares times as the bytes that a device's memory would move in them. These are for a multiply-add of a
/// dense and of a sparse one-spin Hamiltonian, of the opposite-spin term, and within a family; for a member of one, per
/// vector; for a byte to another rank; for the launches or barriers of a step of a product; and for a pair of the
/// fringe that is stored, that lacks its value, and that is searched for.
inline constexpr PerBackend<double> dense_cost{0.3, 0.026};
inline constexpr PerBackend<double> sparse_cost{1, 0.9};
inline constexpr PerBackend<double> opposite_spin_cost{1, 0.2};
inline constexpr PerBackend<double> family_cost{12, 0.1};
inline constexpr PerBackend<double> member_cost{160, 4.5};
inline constexpr PerBackend<double> sent_cost{4, 25};
inline constexpr PerBackend<double> panel_step_cost{2e5, 1e8};
inline constexpr double stored_pair_cost = 40;
inline constexpr double computed_pair_cost = 120;
inline constexpr double searched_pair_cost = 700;

/// Likewise, spread over the products of a solve: setting families up at all, and for each member; and for a sparse
/// matrix, a pair of strings, of which its search skips most.
inline constexpr PerBackend<double> family_set_up_cost{1e7, 3e8};
inline constexpr PerBackend<double> member_set_up_cost{120, 60};
inline constexpr double string_pair_set_up_cost = 0.5;

/// Likewise, per element: a step of Davidson's method for each of its vectors, and a trip to the host over a solve.
inline constexpr double step_bytes = 24;
inline constexpr PerBackend<double> lean_step_bytes{100, 40};
inline constexpr double parking_bytes = 100;

/// The least search space needs this share of products more than an endless one, and lean vectors so many times more.
inline constexpr double products_of_least_space = 0.25;
inline constexpr double products_of_lean_vectors = 1.3;

/// For a plan of fewer bytes, asking what is free would take longer than the answer is worth.
inline constexpr Index bytes_that_fit_anywhere = Index{1} << 28;

/// Of the free memory. The rest is for libraries' own buffers, and for the error of the estimates.
inline constexpr double usable_memory = 0.95;

/// What an idle device keeps for the next solve. Beyond this, allocation is a small part of a solve, and others may
/// need the memory.
inline constexpr PerBackend<Index> idle_bytes{Index{1} << 30, Index{1} << 33};

}  // namespace sbd::tuning
