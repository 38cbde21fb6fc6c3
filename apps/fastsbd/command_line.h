// What the user asked of fastsbd. An empty name means that the file was not asked for.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>

#include "common/launch.h"
#include "sbd/grow.h"
#include "sbd/io/problem.h"
#include "sbd/methods/carryover.h"
#include "sbd/solver/options.h"

namespace sbd::program {

/// The values are those of SBD's --init.
enum class Init : std::uint8_t { first_determinant, random };

/// In order of priority.
struct StartFlags {
  std::string state_file;
  std::string checkpoint_prefix;
  std::string determinant;  ///< Interleaved.
  std::string alpha_string;
  std::string beta_string;
  std::optional<Init> init;
};

struct OutputFlags {
  std::string json;
  std::string state_file;
  std::string checkpoint_prefix;
  std::string matrix_dump;
  std::string alpha_carryover;
  std::string beta_carryover;
  std::string list_carryover_prefix;
  std::string rotated_fcidump = "rotated.fcidump";
  std::string rotation = "rotation.txt";
  bool prefect = false;
};

struct Command {
  std::string fcidump = "fcidump.txt";
  io::BasisRequest basis;
  Options options;
  StartFlags start;
  CarryoverRule carryover;
  Growth growth;  ///< Its rule also serves the carryover of a list.
  bool grow = false;
  bool evaluate = false;
  OutputFlags outputs;
  int steps_per_cycle = 10;
  bool dry_run = false;
  int plan_ranks = 0;                    ///< 0: those of this job.
  std::vector<std::string> given_flags;  ///< Each as "name: value".

  /// SBD has one for each rank that splits the list.
  [[nodiscard]] int list_carryover_files() const { return std::max(options.grid.alpha, 1); }
};

/// Throws InputError for flags that need the other kind.
void check_kind_of_basis(const Command& command, bool list);

/// Returns nothing if the user asked for the help or the version. Throws InputError.
std::optional<Command> read_command_line(const Job& job);

}  // namespace sbd::program
