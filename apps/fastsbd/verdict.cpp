#include "fastsbd/verdict.h"

#include <fmt/core.h>

#include <algorithm>

namespace sbd::program {

void print_states(Console& console, const Grown& result) {
  for (std::size_t root = 0; root < result.states.size(); ++root) {
    const State& state = result.states[root];
    console.line(fmt::format(
        " State {}: E {:.10f}, residual {:.1e}, S^2 {}, sector {}", root, state.energy, state.residual,
        state.spin_square ? fmt::format("{:.6f}", std::max(*state.spin_square, 0.0)) : "unavailable", state.sector));
    if (const std::optional<Pt2>& pt2 = state.pt2) {
      console.line(fmt::format("   PT2 {:.10f} +- {:.1e}, E + PT2 {:.10f}, outside variance {:.10g}", pt2->correction,
                               pt2->error, state.energy + pt2->correction, pt2->variance));
    }
    if (root < result.extrapolations.size()) {
      console.line(fmt::format("   Extrapolated to no PT2: {:.10f} +- {:.1e}", result.extrapolations[root].energy,
                               result.extrapolations[root].uncertainty));
    }
  }
  console.line(
      fmt::format(" {} after {} products", result.converged() ? "Converged" : "Not converged", result.products));
}

ExitStatus judge(Console& console, const Result& result, const Command& command) {
  const Options& options = command.options;
  for (int root = 0; const State& state : result.states) {
    if (state.pt2 && state.pt2->intruder)
      console.warn(fmt::format("state {}: {}", root, state.pt2->intruder->description()));
    ++root;
  }
  if (options.pt2 && !result.states.back().pt2) {
    const bool lacks_memory = result.stop == Stop::memory_limit;
    const bool lacks_time = result.stop == Stop::time_limit;
    console.warn(fmt::format("PT2 is missing: {}", lacks_memory ? "it does not fit in memory"
                                                   : lacks_time ? "--max_time ran out"
                                                                : "a signal stopped it"));
    if (lacks_memory) return ExitStatus::out_of_memory;
    if (!command.grow && result.pt2_seconds > 0) return lacks_time ? ExitStatus::success : ExitStatus::not_converged;
  }
  if (!result.spin_target_met) {
    console.warn(
        fmt::format("the spin target S^2 = {} was not reached in this basis", options.spin_square.value_or(0)));
  }
  const auto fall_short = [&](std::string_view cause, ExitStatus status) {
    const double residual = std::ranges::max(result.states, {}, &State::residual).residual;
    const std::string lack = residual > result.plan.tolerance
                                 ? fmt::format("the residual is {:.1e}, above {}", residual, result.plan.tolerance)
                                 : "the search for the lowest states is unfinished";
    console.warn(fmt::format("not converged: {}; {}", cause, lack));
    return status;
  };
  switch (result.stop) {
    case Stop::converged:
      break;
    case Stop::product_limit:
      return fall_short(command.evaluate
                            ? "--evaluate does not solve"
                            : "the budget of products (--iteration times --block, or --max_products) ran out",
                        ExitStatus::success);
    case Stop::time_limit:
      return fall_short("--max_time ran out", ExitStatus::success);
    case Stop::requested:
      return fall_short("a signal stopped the solve", ExitStatus::not_converged);
    case Stop::memory_limit:
      console.warn(
          fmt::format("not converged: the {} stopped growing at {} determinants, as a longer one does not fit in {}",
                      command.growth.product ? "product" : "list", result.states.front().amplitudes->basis().size(),
                      options.max_memory > 0 ? "--max_memory" : "memory"));
      return options.max_memory > 0 ? ExitStatus::success : ExitStatus::not_converged;
    case Stop::stalled:
      return fall_short("the residual stopped falling", ExitStatus::not_converged);
  }
  return ExitStatus::success;
}

}  // namespace sbd::program
