// The part of the command line that fastsbd and fastsbd-bench share.
#pragma once

#include <fmt/format.h>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <limits>
#include <map>
#include <string>

#include "common/launch.h"
#include "sbd/solver/option_table.h"

namespace sbd::program {

/// Accepts the numbers from `least` to `most`. Unlike CLI::Range, it refuses NaN.
CLI::Validator within(double least, double most = std::numeric_limits<double>::infinity());

/// An option that takes one of the names in `choices`. The help shows the present `value` as the default.
template <class Value>
CLI::Option* add_choice(CLI::App& app, const std::string& flag, Value& value,
                        const std::map<std::string, Value>& choices, const std::string& help) {
  const auto assign = [&value, choices](const std::string& name) { value = choices.at(name); };
  CLI::Option* option = app.add_option_function<std::string>(flag, assign, help);
  std::vector<std::string> names;
  for (const auto& [name, choice] : choices) {
    names.push_back(name);
    if (choice == value) option->default_str(name);
  }
  return option->check(CLI::IsMember(names).description(""))->type_name(fmt::format("{}", fmt::join(names, "|")));
}

/// Adds the flags of a group of the option table, whose defaults are the present values of `options`. These and later
/// flags stand under `heading` in the help.
void add_option_flags(CLI::App& app, Options& options, OptionGroup group, const std::string& heading);

/// Adds the groups that both programs have, and --version. It also makes the last
/// occurrence of a flag win, for these and for those that are added later.
void add_solver_flags(CLI::App& app, Options& options);

/// Returns false if the user asked for the help or the version, which it then prints. Throws InputError.
bool parse_command_line(CLI::App& app, const Job& job);

}  // namespace sbd::program
