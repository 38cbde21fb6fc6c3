#include "fastsbd/growth.h"

#include <fmt/core.h>

namespace sbd::program {

Result grow_and_report(const Job& job, const Command& command, const io::Problem& problem, const Options& options) {
  Growth growth = command.growth;
  growth.on_round = [&](int round, const Result& result) {
    job.console.line(fmt::format(" Round {}: {} determinants, E {:.10f}", round,
                                 result.states.front().amplitudes->basis().size(), result.energy()));
  };
  Options quiet = options;
  quiet.callbacks.on_plan = nullptr;
  const bool continues = command.basis.lowest_determinant && !command.start.state_file.empty();
  return grow(problem.integrals, continues ? options.start.front()->basis() : problem.basis, growth, quiet,
              job.communicator);
}

}  // namespace sbd::program
