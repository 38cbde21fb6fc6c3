#include "fastsbd/sbd_lines.h"

#include <fmt/chrono.h>
#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <chrono>
#include <cmath>

#include "sbd/methods/energy_terms.h"

namespace sbd::program {
namespace {

/// YYMMDDhhmmss and six digits of microseconds.
std::string time_stamp() {
  const auto now = std::chrono::system_clock::now();
  const auto microseconds = std::chrono::duration_cast<std::chrono::microseconds>(now.time_since_epoch()).count();
  return fmt::format("{:%y%m%d%H%M%S}{:06}", fmt::localtime(std::chrono::system_clock::to_time_t(now)),
                     microseconds % 1'000'000);
}

/// As %.16g, but never with an exponent, which the patterns of some scripts would cut off.
std::string energy_text(double energy) {
  return energy != 0 && std::abs(energy) < 1e-4 ? fmt::format("{:.20f}", energy) : fmt::format("{:.16g}", energy);
}

/// The first four and the last of `count` items.
template <class Text>
std::string abridged_list(Index count, Text text) {
  std::string items;
  for (Index i = 0; i < std::min<Index>(count, 4); ++i) items += (i == 0 ? "" : ", ") + text(i);
  if (count > 4) items += " ..., " + text(count - 1);
  return fmt::format("[{}], size = {}", items, count);
}

std::string carryover_text(const Carryover& carryover, int orbitals) {
  if (const auto& list = carryover.determinants) {
    return "carryover dets = " + abridged_list(list->size(), [&](Index i) { return list->text(i); });
  }
  const std::span<const Word> words = carryover.strings[0].words;
  const Index width = words_for(orbitals);
  const auto text = [&](Index i) { return to_text(words.subspan(i * width), orbitals); };
  return "carryover bitstrings = " + abridged_list(std::ssize(words) / width, text);
}

}  // namespace

void SbdLines::print_options() const {
  if (!general_) return;
  for (const std::string& flag : command_.given_flags) console_.line("# " + flag);
}

void SbdLines::print_iteration(const Iteration& iteration) {
  if (const auto& probe = iteration.probe) {
    console_.line(fmt::format(" Searching sector {} for a lower state: next at {:.10g}, residual {:.1e}",
                              iteration.sector, probe->energy, probe->residual));
    return;
  }
  const int index = printed_iterations_++;
  const auto lowest = iteration.energies.first(std::min<std::size_t>(iteration.energies.size(), 4));
  console_.line(fmt::format(" Davidson iteration {}.{} (tol={:.16g}): {:.16g}", index / command_.steps_per_cycle,
                            index % command_.steps_per_cycle, iteration.residual, fmt::join(lowest, " ")));
}

void SbdLines::print_result(const Result& result, const Integrals& integrals) {
  const State& state = result.states.front();
  if (printed_iterations_ == 0) {  // Scripts read the residual from this line, also when a dense solve needed no steps.
    print_iteration({0, result.products, state.sector, std::span(&state.energy, 1), state.residual});
  }
  print_times(result);
  print("Energy = " + energy_text(state.energy));

  std::vector<double> density(integrals.orbitals());
  std::ranges::transform(state.occupancies[0], state.occupancies[1], density.begin(), std::plus{});
  print_summary("Energy = " + energy_text(state.energy));
  print_summary(fmt::format("density = [{:.16g}", fmt::join(density, ",")));
  if (state.density_matrices) print_energy_terms(integrals, *state.density_matrices);
  if (command_.outputs.prefect) console_.line("Davidson energy: " + energy_text(state.energy));
}

void SbdLines::print_carryover(const Carryover& carryover, int orbitals) const {
  if (!carryover.determinants) print_carryover_weights(carryover);
  print_summary(carryover_text(carryover, orbitals));
}

void SbdLines::print(const std::string& text) const {
  console_.line(general_ ? fmt::format(" {} sbd: {}", time_stamp(), text) : " " + text);
}

void SbdLines::print_summary(const std::string& text) const {
  print(general_ ? text : "Sample-based diagonalization: " + text);
}

void SbdLines::print_times(const Result& result) const {
  // SBD's start vector, diagonal and final product are no phases of their own here; their time is in the others.
  const std::initializer_list<std::pair<const char*, double>> phases = {
      {"helper construction", result.setup_seconds},
      {"init", 0},
      {"makeQChamDiagTerms", 0},
      {"davidson", result.solve_seconds},
      {"diagonalization", result.setup_seconds + result.solve_seconds},
      {"mult", 0},
      {"measurement", result.observables_seconds}};
  for (const auto& [phase, seconds] : phases) {
    print(general_ ? fmt::format("end {} [Elapsed time {:.6f} (sec)]", phase, seconds)
                   : fmt::format("Elapsed time for {} {:.6f} (sec) ", phase, seconds));
  }
}

void SbdLines::print_carryover_weights(const Carryover& carryover) const {
  const CarryoverRule& rule = command_.carryover;
  if (rule.type == CarryoverType::peaks_and_singles) {
    print(fmt::format("percentage of wf used in augmentation: {:.16g}", 100 * carryover.peak_weight));
  } else if (rule.type != CarryoverType::none && rule.ratio != 0) {
    const auto& [alpha, beta] = carryover.strings;
    print(fmt::format("truncated weight in carry-over for alpha-det = {:.16g}", alpha.truncated_weight));
    print(fmt::format("truncated weight in carry-over for beta-det = {:.16g}", beta.truncated_weight));
  }
}

void SbdLines::print_energy_terms(const Integrals& integrals, const DensityMatrices& matrices) const {
  const auto [one, two] = energy_terms(integrals, matrices);
  const auto print_term = [&](std::string label, double energy) {
    if (general_) std::ranges::transform(label, label.begin(), [](char c) { return std::tolower(c); });
    print(fmt::format("{} energy = {}", label, energy_text(energy)));
  };
  print_term("Zero-Body", integrals.constant());
  print_term("One-Body", one);
  print_term("Two-Body", two);
  print_term("One-Body + Two-Body", one + two);
  print_term("Zero-Body + One-Body + Two-Body", integrals.constant() + one + two);
}

}  // namespace sbd::program
