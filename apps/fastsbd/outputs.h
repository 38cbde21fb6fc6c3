#pragma once

#include <span>
#include <vector>

#include "common/attempts.h"
#include "fastsbd/carryover.h"
#include "fastsbd/command_line.h"

namespace sbd::program {

/// Saves the states during the solve. A failure is only a warning, since a later save may well succeed.
class Checkpoints {
 public:
  /// `orbitals` are those that the states will be in.
  Checkpoints(const Job& job, const Command& command, const std::optional<RotatedOrbitals>& orbitals)
      : job_(job), command_(command), orbitals_(orbitals) {}

  /// Collective.
  void operator()(std::span<const State> states);

 private:
  const Job& job_;
  const Command& command_;
  const std::optional<RotatedOrbitals>& orbitals_;
  std::vector<bool> failing_;  ///< Per output, so that failures in a row get one warning.
};

/// Collective. Writes the files from which a run can restart, and then those that describe the lowest state.
void write_states(const Job& job, const Command& command, std::span<const State> states,
                  const std::optional<RotatedOrbitals>& orbitals, Attempts& attempts);

/// Collective. An empty carryover is a failure, and leaves its file as it was.
void write_carryover(const Command& command, const Carryover& carryover, int orbitals, Attempts& attempts);

}  // namespace sbd::program
