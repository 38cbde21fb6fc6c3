#include "common/solver_flags.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "sbd/core/build_flags.h"
#include "sbd/core/error.h"

namespace sbd::program {
namespace {

std::map<std::string, bool> on_or_off() { return {{"on", true}, {"off", false}}; }

std::string version_text() {
  std::string text = fmt::format("FastSBD {}", build::version);
  for (const auto& [name, value] : build::flags) text += fmt::format("\n{}={}", name, value);
  return text;
}

void add_state_flags(CLI::App& app, Options& options) {
  app.option_defaults()->group("States");
  app.add_option("--tolerance", options.tolerance, "Largest residual norm of a converged state")
      ->check(within(0, std::numeric_limits<double>::max()))
      ->capture_default_str();
  app.add_option("--roots", options.roots, "Number of lowest states")->check(within(1))->capture_default_str();
  app.add_option_function<double>(
         "--spin_square", [&options](double target) { options.spin_square = target; }, "Seek states with this S(S+1)")
      ->check(within(0, max_orbitals * max_orbitals));
}

void add_method_flags(CLI::App& app, Options& options) {
  app.option_defaults()->group("Method");
  add_choice(app, "--backend", options.backend,
             {{"auto", Backend::automatic}, {"cpu", Backend::cpu}, {"gpu", Backend::gpu}}, "Where to solve");
  add_choice(app, "--engine", options.engine,
             {{"auto", Engine::automatic}, {"factored", Engine::factored}, {"direct", Engine::direct}},
             "How to multiply by H");
  add_choice(app, "--precision", options.precision, {{"mixed", Precision::mixed}, {"double", Precision::fp64}},
             "Of the products; results are checked in double precision");
  add_choice(app, "--symmetry", options.symmetry, on_or_off(), "Use point-group and spin-flip symmetry");
  add_choice(app, "--dense_shortcut", options.dense_shortcut, on_or_off(), "Diagonalize small sectors whole");
  app.add_option("--search_space", options.search_space, "Most Davidson vectors [from the memory plan]")
      ->check(within(1));
  app.add_option_function<std::int64_t>(
         "--seed", [&options](std::int64_t seed) { options.seed = seed; }, "Of the random part of start vectors")
      ->default_str("0");
  app.add_flag("--timings", options.timings, "Print the time of each phase, least and most over the ranks");
}

void add_resource_flags(CLI::App& app, Options& options) {
  app.option_defaults()->group("Memory and ranks");
  std::map<std::string, double> units{{"B", 1}};
  int power = 1;
  for (const std::string prefix : {"K", "M", "G", "T"}) {
    units[prefix] = units[prefix + "iB"] = std::pow(1024, power);
    units[prefix + "B"] = std::pow(1000, power++);
  }
  app.add_option_function<double>(
         "--max_memory", [&options](double bytes) { options.max_memory = static_cast<Index>(bytes); },
         "Bytes per rank, of GPU and host, such as 40GB or 1.5GiB [what is free]")
      ->transform(CLI::AsNumberWithUnit(units).description(""))
      ->check(within(1, 1e18))
      ->type_name("SIZE");
  app.add_option("--adet_comm_size,--b_comm_size", options.grid.alpha, "Ranks that split the alpha strings or the list")
      ->check(within(1));
  app.add_option("--bdet_comm_size", options.grid.beta, "Ranks that split the beta strings")->check(within(1));
  app.add_option("--task_comm_size,--t_comm_size", options.grid.tasks, "Ranks that share the work on one block")
      ->check(within(1));
  add_choice(app, "--shared_memory", options.shared_memory, on_or_off(), "CPU ranks on one node share their panels");
}

/// In the order that CLI11 takes them, and with underscores in the flags that were spelled with hyphens.
std::vector<std::string> reversed_arguments(const CLI::App& app, const Job& job) {
  std::vector<std::string> arguments;
  for (int k = job.argc - 1; k > 0; --k) {
    std::string& argument = arguments.emplace_back(job.argv[k]);
    if (!argument.starts_with("--")) continue;
    std::string flag = argument.substr(0, argument.find('='));
    std::replace(flag.begin() + 2, flag.end(), '-', '_');
    if (app.get_option_no_throw(flag) != nullptr) argument.replace(0, flag.size(), flag);
  }
  return arguments;
}

}  // namespace

CLI::Validator within(double least, double most) {
  const auto check = [least, most](const std::string& text) {
    char* end = nullptr;
    const double value = std::strtod(text.c_str(), &end);
    if (!text.empty() && *end == '\0' && value >= least && value <= most) return std::string();
    if (most >= std::numeric_limits<double>::max())
      return fmt::format("'{}' is not a number of {} or more", text, least);
    return fmt::format("'{}' is not a number from {} to {}", text, least, most);
  };
  return {check, ""};
}

void add_solver_flags(CLI::App& app, Options& options) {
  app.get_formatter()->column_width(44);
  app.set_version_flag("--version", version_text(), "Print the version and the build flags and exit")->group("Options");
  app.option_defaults()->multi_option_policy(CLI::MultiOptionPolicy::TakeLast);
  add_state_flags(app, options);
  add_method_flags(app, options);
  add_resource_flags(app, options);
}

bool parse_command_line(CLI::App& app, const Job& job) {
  app.allow_extras();
  try {
    app.parse(reversed_arguments(app, job));
  } catch (const CLI::CallForHelp&) {
    job.console.line(app.help());
    return false;
  } catch (const CLI::CallForVersion& version) {
    job.console.line(version.what());
    return false;
  } catch (const CLI::ParseError& error) {
    throw InputError(error.what());
  }
  if (app.remaining_size() == 0) return true;
  throw InputError(fmt::format("unknown flag or argument '{}'; --help lists the flags", app.remaining().front()));
}

}  // namespace sbd::program
