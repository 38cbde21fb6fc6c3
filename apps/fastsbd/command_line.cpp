#include <fmt/format.h>

#include <sstream>

#include "common/solver_flags.h"
#include "fastsbd/command_line.h"
#include "fastsbd/idle_flags.h"
#include "sbd/core/error.h"

namespace sbd::program {
namespace {

constexpr const char* examples = R"(Examples:
  The lowest state in the product of a list of strings with itself:
    fastsbd --fcidump h2o.fcidump --adetfile strings.txt --json result.json
  Three singlets of the full space, with their density matrices:
    fastsbd --fcidump h2o.fcidump --full_ci --roots 3 --spin_square 0 --rdm 1 --output states.h5
  Measured bitstrings, and the strings to carry into the next round:
    fastsbd --fcidump n2.fcidump --samples counts.json --carryover_type 1 --carryover_adetfile next.txt
  Selected CI with PT2, from no basis:
    fastsbd --fcidump h2o.fcidump --grow --heatbath_cutoff 1e-5 --max_determinants 1000000 --pt2
  PT2 of saved states:
    fastsbd --fcidump h2o.fcidump --restart states.h5 --evaluate --pt2
  A long job that saves every ten minutes, and its continuation:
    mpirun -np 8 fastsbd --fcidump big.fcidump --adetfile big.txt --output big.h5 --checkpoint_interval 600
    mpirun -np 4 fastsbd --fcidump big.fcidump --adetfile big.txt --output big.h5 --restart big.h5
  The memory that 64 ranks would need:
    fastsbd --fcidump big.fcidump --adetfile big.txt --dry_run --plan_ranks 64

Exit status: 0 converged, or out of a budget that you set; 1 failure; 2 bad input; 3 not converged; 4 out of memory.)";

/// Values that enter the command only once all flags are known.
struct RawFlags {
  std::string alpha_file;
  std::string beta_file;
  std::string determinant_files;
  std::string samples;
  std::optional<bool> list_basis;
  std::optional<Index> max_strings;
  bool separate_spins = false;
  std::optional<std::string> electrons;
  int cycles = 1;
};

CLI::Option* add_file(CLI::App& app, const std::string& flag, std::string& name, const std::string& help) {
  return app.add_option(flag, name, help)->type_name("FILE");
}

void add_problem_flags(CLI::App& app, Command& command, RawFlags& raw) {
  app.option_defaults()->group("Problem");
  add_file(app, "--fcidump", command.fcidump, "Integrals")->capture_default_str();
  add_file(app, "--adetfile", raw.alpha_file, "Alpha strings [alphadets.txt, if no other basis is given]");
  add_file(app, "--bdetfile", raw.beta_file, "Beta strings [the alpha strings]");
  app.add_flag("--full_ci", command.basis.full_ci, "Take all strings");
  add_file(app, "--detfiles", raw.determinant_files, "Lists of whole determinants")->type_name("FILE,...");
  CLI::Option* samples = add_file(app, "--samples", raw.samples, "Qiskit's counts, or one bitstring per line");
  add_choice<std::optional<bool>>(app, "--basis", raw.list_basis, {{"product", false}, {"list", true}},
                                  "What the samples become [product], and what grows [list]");
  app.add_flag("--separate_spins", raw.separate_spins, "Do not merge the halves of the samples")->needs(samples);
  app.add_option("--max_strings", raw.max_strings, "Keep the most frequent samples, and limit a growing product")
      ->check(within(1));
  app.add_flag("--spin_complete", command.growth.spin_complete, "Close a list under spin");
  app.add_option("--nelec", raw.electrons, "Alpha and beta electrons [from NELEC and MS2]")->type_name("A,B");
  app.add_option("--bit_length", command.basis.bit_length, "Bits per word in SBD's binary files")
      ->check(within(1, word_bits))
      ->capture_default_str();
}

void add_start_flags(CLI::App& app, Command& command) {
  add_option_flags(app, command.options, OptionGroup::start, "Start");
  StartFlags& start = command.start;
  CLI::Option* restart = add_file(app, "--restart", start.state_file, "Start from the states that --output saved");
  app.add_flag("--evaluate", command.evaluate, "Report on those states in their own basis, without solving")
      ->needs(restart);
  app.add_option("--loadname", start.checkpoint_prefix, "Start from SBD's checkpoint")
      ->type_name("PREFIX")
      ->excludes(restart);
  const auto add_bitstring = [&](const std::string& kind, std::string& bits, const std::string& help) {
    return app.add_option(fmt::format("--initial_{}_bitstring", kind), bits, help)->type_name("BITS");
  };
  CLI::Option* alpha = add_bitstring("adeterminant", start.alpha_string, "Start from this alpha string");
  add_bitstring("bdeterminant", start.beta_string, "... with this beta string [the alpha string]")->needs(alpha);
  add_bitstring("determinant", start.determinant, "Start from this interleaved determinant")->excludes(alpha);
  add_choice<std::optional<Init>>(app, "--init", start.init, {{"0", Init::first_determinant}, {"1", Init::random}},
                                  "Start from the first determinant (0) or a random vector (1)");
}

void add_limit_flags(CLI::App& app, Command& command, RawFlags& raw) {
  add_option_flags(app, command.options, OptionGroup::limits, "Limits");
  app.add_option("--iteration", raw.cycles, "With --block, a budget of iteration x block products [none]")
      ->check(within(1));
  app.add_option("--block", command.steps_per_cycle, "Products per iteration")->check(within(1))->capture_default_str();
  app.add_flag("--dry_run", command.dry_run, "Print the plan instead of solving");
  app.add_option("--plan_ranks", command.plan_ranks, "Plan for this many ranks")->check(within(1))->needs("--dry_run");
}

void add_output_flags(CLI::App& app, Command& command) {
  add_option_flags(app, command.options, OptionGroup::output, "Output");
  OutputFlags& outputs = command.outputs;
  add_file(app, "--json", outputs.json, "Results, plan and times");
  add_file(app, "--output", outputs.state_file, "The states, in HDF5");
  app.add_option("--savename", outputs.checkpoint_prefix, "The lowest state, as SBD's checkpoint")->type_name("PREFIX");
  app.add_option("--checkpoint_interval", command.options.checkpoint_seconds, "Seconds between saves of these two")
      ->check(within(0));
  add_file(app, "--dump_matrix_form_wf", outputs.matrix_dump, "All amplitudes: raw for .bin, else as text");
  app.add_flag("--prefect", outputs.prefect, "Write the files that Prefect workflows read");

  app.option_defaults()->group("Carryover");
  add_choice(app, "--carryover_type", command.carryover.type,
             {{"0", CarryoverType::none},
              {"1", CarryoverType::heaviest},
              {"2", CarryoverType::heaviest_and_singles},
              {"3", CarryoverType::peaks_and_singles}},
             "1: the heaviest; 2: and their singles; 3: |c|^2 > threshold, and singles");
  app.add_option("--carryover_ratio", command.carryover.ratio, "Fraction to keep; 0 leaves it to the threshold")
      ->check(within(0, 1))
      ->capture_default_str();
  app.add_option("--carryover_threshold", command.carryover.threshold, "Weight to drop, or least |c|^2 for type 3")
      ->check(within(0))
      ->capture_default_str();
  add_file(app, "--carryover_adetfile", outputs.alpha_carryover, "Alpha strings to keep");
  add_file(app, "--carryover_bdetfile", outputs.beta_carryover, "Beta strings to keep");
  app.add_option("--carryovername", outputs.list_carryover_prefix, "Determinants of a list to keep")
      ->type_name("PREFIX");
}

void add_heat_bath_flags(CLI::App& app, Command& command) {
  app.option_defaults()->group("Heat-bath expansion, for --grow and for carryover types 2 and 3 of a list");
  Growth& growth = command.growth;
  app.add_flag("--grow", command.grow, "Select a basis for the lowest states");
  app.add_option("--max_determinants", growth.max_determinants, "The best list of at most this size")
      ->check(within(1))
      ->needs("--grow");
  CLI::Option* natural =
      app.add_flag("--natural_orbitals", growth.natural_orbitals, "Rotate to natural orbitals on the way")
          ->needs("--grow");
  add_file(app, "--rotated_fcidump", command.outputs.rotated_fcidump, "Their integrals")
      ->capture_default_str()
      ->needs(natural);
  add_file(app, "--rotation", command.outputs.rotation, "Their coefficients")->capture_default_str()->needs(natural);
  app.add_option("--heatbath_cutoff", growth.rule.cutoff, "Add the excitations with |H c| above this [1e-4]")
      ->check(within(0));
  app.add_option("--heatbath_truncation", growth.rule.truncation, "Excite the determinants with |c|^2 above this")
      ->check(within(0))
      ->capture_default_str();
}

void add_unlisted_flags(CLI::App& app) {
  app.option_defaults()->group("");
  for (const IdleFlag& flag : idle_flags) app.add_option(flag.name)->expected(0, 1);
}

io::Electrons parse_electrons(const std::string& text) {
  io::Electrons electrons;
  char comma = 0;
  std::istringstream stream(text);
  if (stream >> electrons.alpha >> comma >> electrons.beta && comma == ',' && stream.eof()) return electrons;
  throw InputError(fmt::format("--nelec: '{}' is not two counts, such as 5,4", text));
}

void settle_basis(const RawFlags& raw, Command& command) {
  io::BasisRequest& basis = command.basis;
  for (const std::string& name : CLI::detail::split(raw.determinant_files, ',')) {
    if (!name.empty()) basis.determinant_files.emplace_back(name);
  }
  if (!raw.samples.empty()) basis.samples = raw.samples;
  if (!raw.beta_file.empty()) basis.beta = raw.beta_file;
  if (!raw.alpha_file.empty()) {
    basis.alpha = raw.alpha_file;
  } else if (!basis.full_ci && !basis.samples && basis.determinant_files.empty()) {
    basis.lowest_determinant = command.grow || command.evaluate;
    if (!basis.lowest_determinant) basis.alpha = "alphadets.txt";
  }
  if (raw.separate_spins) basis.sample_options.basis = io::SampleBasis::separate;
  if (raw.list_basis == true) basis.sample_options.basis = io::SampleBasis::determinants;
  command.growth.product = command.grow && raw.list_basis == false;
  if (raw.max_strings) command.growth.max_strings = basis.sample_options.max_strings = *raw.max_strings;
  if (raw.electrons) basis.electrons = parse_electrons(*raw.electrons);
}

/// Refuses what would otherwise be ignored, or would fail only after the solve.
void check_combination(const CLI::App& app, const Command& command) {
  const auto refuse = [&](std::initializer_list<const char*> flags, std::string_view reason) {
    for (const char* flag : flags) {
      if (app.count(flag) > 0) throw InputError(fmt::format("{} {}", flag, reason));
    }
  };
  if (!command.basis.samples && !command.grow) refuse({"--basis"}, "requires --samples or --grow");
  if (!command.basis.samples && !command.growth.product)
    refuse({"--max_strings"}, "requires --samples, or --grow --basis product");
  if (command.growth.product) refuse({"--max_determinants"}, "is for a list; a growing product has --max_strings");
  if (!command.options.pt2) refuse({"--pt2_error"}, "requires --pt2");
  if (command.evaluate) {
    refuse({"--adetfile", "--bdetfile", "--full_ci", "--detfiles", "--samples", "--grow", "--spin_complete", "--roots",
            "--spin_square", "--dry_run"},
           "has no meaning with --evaluate, which takes the saved states as they are");
  }
  if (command.outputs.state_file.empty() && command.outputs.checkpoint_prefix.empty()) {
    refuse({"--checkpoint_interval"}, "needs --output or --savename");
  }
}

}  // namespace

void check_kind_of_basis(const Command& command, bool list) {
  const OutputFlags& outputs = command.outputs;
  const std::initializer_list<std::pair<const char*, bool>> of_a_product = {
      {"--carryover_adetfile", !outputs.alpha_carryover.empty()},
      {"--carryover_bdetfile", !outputs.beta_carryover.empty()},
      {"--dump_matrix_form_wf", !outputs.matrix_dump.empty()},
      {"--prefect", outputs.prefect}};
  for (const auto& [flag, is_given] : of_a_product) {
    if (!list || !is_given) continue;
    throw InputError(
        fmt::format("{} needs a product basis; for a list of determinants, see --carryovername and --output", flag));
  }
  if (!list && !outputs.list_carryover_prefix.empty()) {
    throw InputError("--carryovername needs a list of determinants; for a product basis, see --carryover_adetfile");
  }
  if (!list && command.growth.spin_complete)
    throw InputError("--spin_complete needs a list of determinants; for samples, give --basis list");
}

std::optional<Command> read_command_line(const Job& job) {
  Command command;
  RawFlags raw;
  CLI::App app("Finds the lowest eigenstates of an electronic Hamiltonian within selected determinants.", "fastsbd");
  app.footer(examples);
  app.option_defaults()->multi_option_policy(CLI::MultiOptionPolicy::TakeLast);
  add_problem_flags(app, command, raw);
  add_solver_flags(app, command.options);
  add_start_flags(app, command);
  add_limit_flags(app, command, raw);
  add_output_flags(app, command);
  add_heat_bath_flags(app, command);
  add_unlisted_flags(app);
  if (!parse_command_line(app, job)) return std::nullopt;

  settle_basis(raw, command);
  if (app.count("--iteration") + app.count("--block") > 0) {
    command.options.max_products = Index{raw.cycles} * command.steps_per_cycle;
  }
  const bool list =
      command.grow ? !command.growth.product : raw.list_basis == true || !command.basis.determinant_files.empty();
  check_combination(app, command);
  if (!command.evaluate) check_kind_of_basis(command, list);

  for (const auto& [name, reason] : idle_flags) {
    if (app.count(name) > 0) job.console.note(fmt::format("{} has no effect: {}", name, reason));
  }
  if (list && app.count("--carryover_threshold") > 0) {
    job.console.note("--carryover_threshold has no effect: a list of determinants is cut by --carryover_ratio");
  }
  const bool expands = command.grow || (list && command.carryover.type > CarryoverType::heaviest);
  for (const char* flag : {"--heatbath_cutoff", "--heatbath_truncation"}) {
    if (expands || app.count(flag) == 0) continue;
    job.console.note(
        fmt::format("{} has no effect: it is for --grow, and for carryover types 2 and 3 of a list", flag));
  }
  for (const CLI::Option* option : app.get_options()) {
    if (option->count() == 0) continue;
    command.given_flags.push_back(
        fmt::format("{}: {}", option->get_single_name(), fmt::join(option->reduced_results(), ",")));
  }
  return command;
}

}  // namespace sbd::program
