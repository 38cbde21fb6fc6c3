#include "fastsbd/outputs.h"

#include <fmt/core.h>

#include "sbd/core/error.h"
#include "sbd/core/phase.h"
#include "sbd/io/carryover_files.h"
#include "sbd/io/destination.h"
#include "sbd/io/matrix_dump.h"
#include "sbd/io/orbital_files.h"
#include "sbd/io/prefect_files.h"
#include "sbd/io/rdm_files.h"
#include "sbd/io/sbd_checkpoint.h"
#include "sbd/io/state_file.h"
#include "sbd/parallel/first_rank.h"

namespace sbd::program {
namespace {

/// One collective step for each output from which a run can restart. States need the orbitals that they are in.
std::vector<std::function<void()>> saves(const Command& command, std::span<const State> states,
                                         const std::optional<RotatedOrbitals>& orbitals,
                                         const Communicator& communicator) {
  const OutputFlags& outputs = command.outputs;
  std::vector<std::function<void()>> steps;
  if (orbitals && !outputs.rotated_fcidump.empty()) {
    const Basis& basis = states.front().amplitudes->basis();
    steps.emplace_back([&] {
      run_on_first_rank(communicator, [&] {
        io::write_fcidump(outputs.rotated_fcidump, *orbitals->integrals,
                          {basis.alpha().electrons(), basis.beta().electrons()});
      });
    });
  }
  if (orbitals && !outputs.rotation.empty()) {
    steps.emplace_back(
        [&] { run_on_first_rank(communicator, [&] { io::write_rotation(outputs.rotation, *orbitals); }); });
  }
  if (!outputs.state_file.empty()) {
    steps.emplace_back([&, states] { io::write_state_file(outputs.state_file, states, communicator); });
  }
  if (!outputs.checkpoint_prefix.empty()) {
    steps.emplace_back([&, states] {
      io::write_sbd_checkpoint(outputs.checkpoint_prefix, states.front().amplitudes, command.options.grid,
                               command.basis.bit_length, communicator);
    });
  }
  return steps;
}

void write_observables(const Command& command, const State& state, Attempts& attempts) {
  const int orbitals = state.amplitudes->basis().orbitals();
  if (const auto& matrices = state.density_matrices; matrices) {
    attempts.on_first_rank([&] { io::write_one_particle_rdm(io::one_particle_rdm_name, *matrices, orbitals); });
    attempts.on_first_rank([&] { io::write_two_particle_rdm(io::two_particle_rdm_name, *matrices, orbitals); });
  }
  if (!command.outputs.prefect) return;
  attempts.on_first_rank([&] { io::write_prefect_numbers(io::prefect_energy_name, {&state.energy, 1}); });
  for (const int spin : {0, 1}) {
    attempts.on_first_rank(
        [&] { io::write_prefect_numbers(io::prefect_occupancy_names[spin], state.occupancies[spin]); });
  }
}

}  // namespace

void Checkpoints::operator()(std::span<const State> states) {
  const OutputFlags& outputs = command_.outputs;
  if (outputs.state_file.empty() && outputs.checkpoint_prefix.empty()) return;
  const bool is_stream =
      job_.communicator->rank() == 0 && io::is_stream(outputs.state_file);  // It takes only one save.
  if (job_.communicator->reduced(is_stream ? 1 : 0, Reduction::max) > 0) return;
  const Phase phase("save");
  const auto steps = saves(command_, states, orbitals_, *job_.communicator);
  failing_.resize(steps.size());
  for (std::size_t k = 0; k < steps.size(); ++k) {
    const std::optional<Failure> failure = failure_of(*job_.communicator, steps[k]);
    if (failure && !failing_[k]) job_.console.warn("a checkpoint failed, and the solve goes on: " + failure->message);
    failing_[k] = failure.has_value();
  }
}

void write_states(const Job& job, const Command& command, std::span<const State> states,
                  const std::optional<RotatedOrbitals>& orbitals, Attempts& attempts) {
  const Phase phase("save");
  for (const auto& save : saves(command, states, orbitals, *job.communicator)) attempts.on_all_ranks(save);
  if (const std::string& dump = command.outputs.matrix_dump; !dump.empty()) {
    attempts.on_all_ranks([&] { io::write_matrix_dump(dump, states.front().amplitudes, *job.communicator); });
  }
  write_observables(command, states.front(), attempts);
}

void write_carryover(const Command& command, const Carryover& carryover, int orbitals, Attempts& attempts) {
  if (command.carryover.type == CarryoverType::none) return;
  const OutputFlags& outputs = command.outputs;
  const auto attempt = [&](const std::string& name, bool empty, const std::function<void()>& write) {
    if (name.empty()) return;
    attempts.on_first_rank([&] {
      if (!empty) return write();
      throw Error(fmt::format("the carryover {} is not written: {} selects nothing of this state", name,
                              selecting_flag(command, !carryover.determinants)));
    });
  };

  if (const auto& list = carryover.determinants) {
    const std::string& prefix = outputs.list_carryover_prefix;
    attempt(prefix, list->size() == 0, [&] { io::write_determinants(prefix, *list, command.list_carryover_files()); });
    return;
  }
  // Spins that share a file select the same strings, but for ties and degenerate states. Neither may then lose any.
  std::optional<std::vector<Word>> shared;
  attempts.on_first_rank([&] {
    if (!io::replace_each_other(outputs.alpha_carryover, outputs.beta_carryover)) return;
    shared = strings_of_both_spins(carryover, command.carryover, orbitals);
  });
  for (const int spin : {0, 1}) {
    const std::string& name = spin == 0 ? outputs.alpha_carryover : outputs.beta_carryover;
    const std::vector<Word>& words = shared ? *shared : carryover.strings[spin].words;
    attempt(name, words.empty(), [&] { io::write_strings(name, words, orbitals); });
  }
  if (!outputs.prefect) return;
  const std::vector<Word>& alpha = carryover.strings[0].words;
  attempt(io::prefect_carryover_name, alpha.empty(),
          [&] { io::write_prefect_carryover(io::prefect_carryover_name, alpha, orbitals); });
}

}  // namespace sbd::program
