#include "common/plan_report.h"

#include <fmt/core.h>

#include <array>

namespace sbd::program {

std::string bytes_text(Index bytes) {
  constexpr std::array units = {"B", "kB", "MB", "GB", "TB", "PB", "EB"};
  auto value = static_cast<double>(bytes);
  std::size_t unit = 0;
  for (; value >= 999.5; ++unit) value /= 1000;
  return fmt::format("{:.3g} {}", value, units[unit]);
}

void print_problem(Console& console, const Basis& basis) {
  console.line(fmt::format(" Problem: {} orbitals, {} alpha and {} beta electrons", basis.orbitals(),
                           basis.alpha().electrons(), basis.beta().electrons()));
  console.line(fmt::format(" Basis: {} determinants, {} {} alpha and {} beta strings", basis.size(),
                           basis.is_product() ? "the product of" : "a list over", basis.alpha().size(),
                           basis.beta().size()));
}

void print_plan(Console& console, const Plan& plan) {
  console.line(fmt::format(" Back end: {} ({}), {} engine, {} precision, symmetry sectors: {}{}", plan.backend,
                           plan.device, plan.engine, plan.mixed_precision ? "mixed" : "double", plan.sectors,
                           plan.graphs         ? ", CUDA Graphs"
                           : plan.lean_vectors ? ", lean vectors"
                                               : ""));
  console.line(
      fmt::format(" Grid: {} alpha x {} beta x {} task ranks, {} distribution, transport: {}, sent per rank "
                  "and product: {}",
                  plan.grid.alpha, plan.grid.beta, plan.grid.tasks, plan.distribution, plan.transport,
                  bytes_text(plan.traffic_bytes)));
  console.line(
      fmt::format(" Memory per rank: {} (vectors {}, panels {}, tables {}, host {}), search space: {}, panels: {}",
                  bytes_text(plan.total_bytes()), bytes_text(plan.vector_bytes), bytes_text(plan.panel_bytes),
                  bytes_text(plan.table_bytes), bytes_text(plan.host_bytes), plan.search_space, plan.panels));
}

void print_timings(Console& console, std::span<const Timing> timings) {
  if (timings.empty()) return;
  std::size_t width = 0;
  for (const Timing& timing : timings) width = std::max(width, timing.name.size());
  console.line(fmt::format(" {:<{}} {:>8} {:>12} {:>12}", "Phase", width, "calls", "min (s)", "max (s)"));
  for (const Timing& timing : timings) {
    console.line(fmt::format(" {:<{}} {:>8} {:>12.6f} {:>12.6f}", timing.name, width, timing.calls, timing.min_seconds,
                             timing.max_seconds));
  }
}

}  // namespace sbd::program
