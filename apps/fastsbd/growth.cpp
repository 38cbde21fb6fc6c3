#include "fastsbd/growth.h"

#include <fmt/core.h>

namespace sbd::program {

Grown grow_and_report(const Job& job, const Command& command, const io::Problem& problem, const Options& options,
                      std::optional<RotatedOrbitals>& orbitals) {
  Growth growth = command.growth;
  growth.stays_sharded = true;
  growth.on_round = [&](int round, const Result& result) {
    const State& state = result.states.front();
    job.console.line(fmt::format(" Round {}: {} determinants, E {:.10f}{}", round, state.amplitudes->basis().size(),
                                 state.energy, state.pt2 ? fmt::format(", PT2 {:.6f}", state.pt2->correction) : ""));
  };
  growth.on_rotation = [&](const RotatedOrbitals& rotated) { orbitals = rotated; };
  Options quiet = options;
  quiet.callbacks.on_plan = nullptr;
  const bool continues = command.basis.lowest_determinant && !command.start.state_file.empty();
  return grow(problem.integrals, continues ? options.start.front()->basis() : problem.basis, growth, quiet,
              job.communicator);
}

}  // namespace sbd::program
