#pragma once

#include "solver/session.h"

namespace sbd {

/// In the unit of solve_work().
double pt2_work(const Basis& basis, const Symmetry& symmetry, const Options& options);

/// The memory that a result's states keep.
Index held_bytes(const Result& result);

/// Gives each state its Pt2, to Options::pt2_error. Collective. Throws MemoryError and Interruption.
void compute_pt2(Session& session, Result& result, const Options& options, const Stopwatch& clock,
                 bool must_sample = false);

/// The same if the options ask for it and the solve was not stopped, after a checkpoint. What keeps PT2 from its end
/// becomes the result's Stop, and leaves the states as they are.
void finish_with_pt2(Session& session, Result& result, const Options& options, const Stopwatch& clock);

}  // namespace sbd
