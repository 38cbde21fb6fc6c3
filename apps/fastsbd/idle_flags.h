// Flags that SBD's job scripts pass and that mean nothing here. Each is accepted with a note that gives the reason.
#pragma once

#include <array>

namespace sbd::program {

struct IdleFlag {
  const char* name;
  const char* reason;
};

inline constexpr const char* tunes_sbd = "it tunes SBD's own kernels";
inline constexpr const char* deals_determinants = "determinants are dealt to the ranks automatically";

inline constexpr std::array idle_flags = {
    IdleFlag{"--method", "the method is always Davidson's"},
    IdleFlag{"--shuffle", "the work is balanced without it, and strings stay sorted"},
    IdleFlag{"--eps", "SBD ignores it too; see --tolerance"},
    IdleFlag{"--carryoverfile", "SBD ignores it too; see --carryover_adetfile"},
    IdleFlag{"--h_comm_size", "ranks that are left over join the task axis"},
    IdleFlag{"--timing_barriers", "see --timings"},
    IdleFlag{"--max_memory_gb_for_determinants", "see --max_memory"},
    IdleFlag{"--use_precalculated_dets", tunes_sbd},
    IdleFlag{"--thrust_collapse_loops", tunes_sbd},
    IdleFlag{"--cpu_subspace", tunes_sbd},
    IdleFlag{"--factored_mult", "see --engine"},
    IdleFlag{"--factored_mult_check", tunes_sbd},
    IdleFlag{"--factored_passes", tunes_sbd},
    IdleFlag{"--do_sort_det", deals_determinants},
    IdleFlag{"--do_redist_det", deals_determinants},
    IdleFlag{"--do_redist_alpha_eq", deals_determinants},
    IdleFlag{"--determinant_grid_a", deals_determinants},
    IdleFlag{"--determinant_grid_b", deals_determinants},
    IdleFlag{"--determinant_distribution", deals_determinants},
    IdleFlag{"--heatbath_batch_size", tunes_sbd},
};

}  // namespace sbd::program
