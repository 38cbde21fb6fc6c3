#include "methods/selection/extrapolation.h"

#include <algorithm>
#include <cmath>

namespace sbd {
namespace {

/// Least squares for the total energy against the correction x. The error of PT2 grows like x, so weights are 1 / x^2.
Extrapolation fit_line(std::span<const Round* const> rounds, std::size_t state) {
  const auto x_of = [&](const Round* round) { return round->pt2[state].correction; };
  std::array<double, 3> moments{};
  for (const Round* round : rounds) {
    for (int power = 0; power < 3; ++power) moments[power] += std::pow(x_of(round), power - 2);
  }
  const double first = rounds.front()->energies[state];
  Extrapolation line{first, 0};
  for (const Round* round : rounds) {
    const double x = x_of(round);
    const double share = (moments[2] - moments[1] * x) / (x * x * (moments[0] * moments[2] - moments[1] * moments[1]));
    line = {line.energy + share * (round->energies[state] - first + x),
            std::hypot(line.uncertainty, share * round->pt2[state].error)};
  }
  return line;
}

/// Then the basis does not yet hold the character of any eigenstate, and PT2 says little of what it lacks.
bool mixes_spins(const State& state) {
  if (!state.spin_square) return false;
  const Basis& basis = state.amplitudes->basis();
  const double least = (basis.alpha().electrons() + basis.beta().electrons()) % 2 / 2.0;
  const double spin = least + std::max(std::round(std::sqrt(*state.spin_square + 0.25) - 0.5 - least), 0.0);
  return std::abs(*state.spin_square - spin * (spin + 1)) > 0.2;
}

}  // namespace

std::vector<const Round*> rounds_to_fit(std::span<const Round> rounds, std::size_t state) {
  std::vector<const Round*> chosen{&rounds.back()};
  const double last = rounds.back().pt2[state].correction;
  for (Index k = std::ssize(rounds) - 2; k >= 0 && chosen.size() < 4; --k) {
    if (state >= rounds[k].pt2.size() || last >= 0) continue;
    const double correction = rounds[k].pt2[state].correction;
    if (correction < 1.4 * chosen.back()->pt2[state].correction && correction > 40 * last) chosen.push_back(&rounds[k]);
  }
  return chosen;
}

// The points are too few and too smooth for their scatter to show the error, which is that the line bends. So the
// uncertainty adds up how far the fit moves the last total, how much the earlier points matter to it, a twentieth of
// the correction, the errors of sampling, and what the residual may hide. Without a line, it is the whole correction.
Extrapolation extrapolate(std::span<const Round> rounds, std::size_t state, const State& last, double unit) {
  const std::vector<const Round*> chosen = rounds_to_fit(rounds, state);
  const Pt2& pt2 = last.pt2.value();
  const double total = last.energy + pt2.correction;
  if (mixes_spins(last)) return {total, HUGE_VAL};
  const double unsolved = last.residual * last.residual / (0.1 * unit);
  if (chosen.size() < 3 || pt2.intruder) return {total, std::abs(pt2.correction) + pt2.error + unsolved};
  const Extrapolation line = fit_line(chosen, state);
  const Extrapolation near = fit_line(std::span(chosen).first(2), state);
  return {line.energy, line.uncertainty + std::abs(line.energy - total) / 2 + std::abs(line.energy - near.energy) +
                           std::abs(pt2.correction) / 20 + unsolved};
}

}  // namespace sbd
