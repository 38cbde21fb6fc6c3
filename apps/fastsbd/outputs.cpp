#include "fastsbd/outputs.h"

#include <fmt/core.h>

#include <numeric>
#include <set>

#include "sbd/core/phase.h"
#include "sbd/io/carryover_files.h"
#include "sbd/io/matrix_dump.h"
#include "sbd/io/prefect_files.h"
#include "sbd/io/rdm_files.h"
#include "sbd/io/sbd_checkpoint.h"
#include "sbd/io/state_file.h"
#include "sbd/parallel/first_rank.h"

namespace sbd::program {
namespace {

namespace fs = std::filesystem;

constexpr const char* one_particle_file = "1pRDM.txt";
constexpr const char* two_particle_file = "2pRDM.txt";

/// Of a series, only the first.
std::vector<fs::path> output_paths(const Settings& settings, const Basis& basis) {
  const OutputSettings& outputs = settings.outputs;
  std::vector<fs::path> paths{outputs.json, outputs.state_file, outputs.matrix_dump, outputs.alpha_carryover};
  if (outputs.beta_carryover != outputs.alpha_carryover) paths.emplace_back(outputs.beta_carryover);
  if (!outputs.checkpoint_prefix.empty()) {
    paths.push_back(io::sbd_checkpoint_files(outputs.checkpoint_prefix, basis.is_product() && !settings.grow)[0]);
  }
  if (!outputs.list_carryover_prefix.empty()) paths.push_back(io::determinant_files(outputs.list_carryover_prefix)[0]);
  if (settings.options.density_matrices) paths.insert(paths.end(), {one_particle_file, two_particle_file});
  if (outputs.prefect) paths.insert(paths.end(), io::prefect_file_names.begin(), io::prefect_file_names.end());
  std::erase(paths, fs::path());
  return paths;
}

/// A loop may well replace its basis with the carryover, but no other output belongs over an input.
void check_inputs_survive(const Settings& settings) {
  std::vector<fs::path> inputs = settings.basis.determinant_files;
  inputs.insert(inputs.end(), {settings.fcidump, settings.basis.samples.value_or("")});
  for (const auto& source : {settings.basis.alpha, settings.basis.beta}) {
    if (source) inputs.push_back(std::get<fs::path>(*source));
  }
  const OutputSettings& outputs = settings.outputs;
  for (const std::string& output : {outputs.json, outputs.state_file, outputs.matrix_dump}) {
    for (const fs::path& input : inputs) {
      if (std::error_code absent; fs::equivalent(input, output, absent)) {
        throw InputError(fmt::format("cannot write {}: it is an input of this run", output));
      }
    }
  }
}

}  // namespace

Carryover select_carryover(const Settings& settings, const Integrals& integrals, const State& state,
                           const std::shared_ptr<const Communicator>& communicator) {
  const CarryoverRule& rule = settings.carryover;
  const Basis& basis = state.amplitudes->basis();
  Carryover carryover;
  if (basis.is_product()) {
    carryover.strings = {carryover_strings(state, Spin::alpha, rule), carryover_strings(state, Spin::beta, rule)};
    if (rule.type == CarryoverType::peaks_and_singles) {
      carryover.peak_weight = weight_above(*state.amplitudes, rule.threshold);
    }
  } else if (rule.type > CarryoverType::heaviest) {
    const std::optional<Basis> expanded = HeatBath(integrals, settings.growth.rule, communicator).expand(state);
    std::vector<Index> all(expanded ? expanded->size() : 0);
    std::iota(all.begin(), all.end(), 0);
    carryover.determinants.emplace(expanded.value_or(basis), all);
  } else {
    const double count = rule.type == CarryoverType::none ? 0 : rule.ratio * static_cast<double>(basis.size());
    carryover.determinants.emplace(basis, heaviest_determinants(*state.amplitudes, static_cast<Index>(count)));
  }
  return carryover;
}

void check_outputs(const Settings& settings, const Basis& basis, const Communicator& communicator) {
  run_on_first_rank(communicator, [&] {
    check_inputs_survive(settings);
    std::set<fs::path> taken;
    for (const fs::path& path : output_paths(settings, basis)) {
      io::check_writable(path);
      if (!fs::is_other(path) && !taken.insert(fs::weakly_canonical(fs::absolute(path))).second) {
        throw InputError(fmt::format("cannot write {}: two outputs have this name", path.string()));
      }
    }
  });
}

void save_states(const Settings& settings, std::span<const State> states, const Communicator& communicator) {
  const Phase phase("save");
  const OutputSettings& outputs = settings.outputs;
  if (!outputs.state_file.empty()) io::write_state_file(outputs.state_file, states, communicator);
  if (!outputs.checkpoint_prefix.empty()) {
    io::write_sbd_checkpoint(outputs.checkpoint_prefix, states.front().amplitudes, settings.options.grid,
                             settings.basis.bit_length, communicator);
  }
}

void write_observables(const Settings& settings, const State& state, const Carryover& carryover,
                       const Communicator& communicator) {
  const OutputSettings& outputs = settings.outputs;
  const int orbitals = state.amplitudes->basis().orbitals();
  if (!outputs.matrix_dump.empty()) io::write_matrix_dump(outputs.matrix_dump, state.amplitudes, communicator);
  run_on_first_rank(communicator, [&] {
    const auto& [alpha, beta] = carryover.strings;
    if (!outputs.alpha_carryover.empty()) io::write_strings(outputs.alpha_carryover, alpha.words, orbitals);
    if (!outputs.beta_carryover.empty()) io::write_strings(outputs.beta_carryover, beta.words, orbitals);
    if (!outputs.list_carryover_prefix.empty()) {
      io::write_determinants(outputs.list_carryover_prefix, carryover.determinants.value(),
                             std::max(settings.options.grid.alpha, 1));
    }
    if (state.density_matrices) {
      io::write_one_particle_rdm(one_particle_file, *state.density_matrices, orbitals);
      io::write_two_particle_rdm(two_particle_file, *state.density_matrices, orbitals);
    }
    if (outputs.prefect) io::write_prefect_files(".", state, alpha.words);
  });
}

}  // namespace sbd::program
