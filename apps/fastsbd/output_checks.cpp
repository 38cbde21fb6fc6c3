#include "fastsbd/output_checks.h"

#include <fmt/core.h>

#include <cmath>

#include "common/file_checks.h"
#include "fastsbd/carryover.h"
#include "sbd/core/error.h"
#include "sbd/io/carryover_files.h"
#include "sbd/io/destination.h"
#include "sbd/io/prefect_files.h"
#include "sbd/io/rdm_files.h"
#include "sbd/io/sbd_checkpoint.h"
#include "sbd/parallel/first_rank.h"

namespace sbd::program {
namespace {

namespace fs = std::filesystem;
using Paths = std::vector<fs::path>;

bool ends_as_product(const Command& command, const Basis& basis) {
  return command.grow ? command.growth.product : basis.is_product();
}

Paths loaded_checkpoint(const Command& command, bool product) {
  const std::string& prefix = command.start.checkpoint_prefix;
  return prefix.empty() ? Paths() : io::sbd_checkpoint_files(prefix, product).existing();
}

std::vector<Files> input_files(const Command& command) {
  std::vector<Files> inputs = problem_files(command.fcidump, command.basis);
  inputs.push_back({"--restart", {command.start.state_file}});
  for (const bool product : {true, false}) inputs.push_back({"--loadname", loaded_checkpoint(command, product)});
  return inputs;
}

/// All but the carryover.
std::vector<PlannedOutput> result_outputs(const Command& command, bool product) {
  const OutputFlags& names = command.outputs;
  std::vector<PlannedOutput> outputs{{{"--json", {names.json}}},
                                     {{"--output", {names.state_file}}, {command.start.state_file}},
                                     {{"--dump_matrix_form_wf", {names.matrix_dump}}}};
  if (!names.checkpoint_prefix.empty()) {
    const io::FileSeries series = io::sbd_checkpoint_files(names.checkpoint_prefix, product);
    outputs.push_back({{"--savename", series.claimed_by(io::sbd_checkpoint_size(command.options.grid, product))},
                       loaded_checkpoint(command, product)});
  }
  if (command.options.density_matrices) {
    outputs.push_back({{"--rdm", {io::one_particle_rdm_name, io::two_particle_rdm_name}}});
  }
  if (command.growth.natural_orbitals) {
    outputs.push_back({{"--rotated_fcidump", {names.rotated_fcidump}}});
    outputs.push_back({{"--rotation", {names.rotation}}});
  }
  if (names.prefect) {
    const auto [alpha, beta] = io::prefect_occupancy_names;
    outputs.push_back({{"--prefect", {io::prefect_energy_name, alpha, beta}}});
  }
  return outputs;
}

struct CarryoverOutput {
  PlannedOutput output;
  Index candidates;  ///< The most strings or determinants among which it selects.
};

/// Text in a .bin file could not be read back, so it is no update of that.
Paths text_files(Paths paths) {
  std::erase_if(paths, io::is_binary_name);
  return paths;
}

std::vector<CarryoverOutput> string_outputs(const Command& command, const io::Problem& problem) {
  const OutputFlags& names = command.outputs;
  const Basis& basis = problem.basis;
  const fs::path alpha = path_of(command.basis.alpha);
  const fs::path beta = command.basis.beta ? path_of(command.basis.beta) : alpha;
  const bool spins_are_alike = basis.alpha() == basis.beta() && problem.integrals.restricted();
  const bool shared = spins_are_alike && io::replace_each_other(names.alpha_carryover, names.beta_carryover);

  const auto candidates = [&](Spin spin) {
    return command.grow ? command.growth.max_strings : basis.strings(spin).size();
  };
  std::vector<CarryoverOutput> outputs;
  if (!names.alpha_carryover.empty()) {
    outputs.push_back({{{"--carryover_adetfile", {names.alpha_carryover}}, text_files({alpha, shared ? beta : alpha})},
                       candidates(Spin::alpha)});
  }
  if (!names.beta_carryover.empty() && !shared) {
    outputs.push_back({{{"--carryover_bdetfile", {names.beta_carryover}}, text_files({beta})}, candidates(Spin::beta)});
  }
  if (names.prefect) {
    const bool reads_back = io::is_binary_name(alpha) && basis.orbitals() % 8 == 0;  // Only the padding differs.
    outputs.push_back(
        {{{"--prefect", {io::prefect_carryover_name}}, reads_back ? Paths{alpha} : Paths()}, candidates(Spin::alpha)});
  }
  return outputs;
}

std::vector<CarryoverOutput> carryover_outputs(const Command& command, const io::Problem& problem) {
  if (ends_as_product(command, problem.basis)) return string_outputs(command, problem);
  const std::string& prefix = command.outputs.list_carryover_prefix;
  if (prefix.empty()) return {};
  const Paths series = io::determinant_files(prefix).claimed_by(command.list_carryover_files());
  return {{{{"--carryovername", series}, text_files(command.basis.determinant_files)},
           command.grow ? command.growth.max_determinants : problem.basis.size()}};
}

/// SBD's job scripts name carryover files whatever the type. One with contents would pass for this run's carryover.
void check_unwritten(Console& console, const Files& files) {
  for (const fs::path& path : files.paths) {
    io::check_writable(path);
    if (io::is_stream(path) || !fs::exists(path) || fs::is_empty(path)) continue;
    throw InputError(fmt::format(
        "cannot write {} for {}: --carryover_type is 0, which selects nothing to replace its contents; choose a type, "
        "or remove the file",
        path.string(), files.role));
  }
  console.note(fmt::format("{} is not written: --carryover_type is 0", files.paths.front().string()));
}

}  // namespace

void check_outputs(const Job& job, const Command& command, const io::Problem& problem) {
  run_on_first_rank(*job.communicator, [&] {
    const bool product = ends_as_product(command, problem.basis);
    std::vector<PlannedOutput> outputs = result_outputs(command, product);
    for (const auto& [output, candidates] : carryover_outputs(command, problem)) {
      if (command.carryover.type == CarryoverType::none) {
        check_unwritten(job.console, output.files);
      } else if (is_bound_to_be_empty(command, product, candidates)) {
        throw InputError(fmt::format("cannot write {} for {}: {} selects nothing", output.files.paths.front().string(),
                                     output.files.role, selecting_flag(command, product)));
      } else {
        outputs.push_back(output);
      }
    }
    check_files(input_files(command), outputs);

    const std::string& states = command.outputs.state_file;
    // A reader of several saves in a row would find only the first. /dev/null has no reader.
    if (std::isfinite(command.options.checkpoint_seconds) && io::is_stream(states) && !fs::is_character_file(states)) {
      throw InputError(fmt::format(
          "cannot write {} for --output: with --checkpoint_interval it must be a file that each save can replace",
          states));
    }
  });
}

}  // namespace sbd::program
