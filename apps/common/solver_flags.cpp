#include "common/solver_flags.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "sbd/core/build_flags.h"
#include "sbd/core/error.h"

namespace sbd::program {
namespace {

std::string version_text() {
  std::string text = fmt::format("FastSBD {}", build::version);
  for (const auto& [name, value] : build::flags) text += fmt::format("\n{}={}", name, value);
  return text;
}

std::map<std::string, double> byte_units() {
  std::map<std::string, double> units{{"B", 1}};
  int power = 1;
  for (const std::string prefix : {"K", "M", "G", "T"}) {
    units[prefix] = units[prefix + "iB"] = std::pow(1024, power);
    units[prefix + "B"] = std::pow(1000, power++);
  }
  return units;
}

/// The flag of one row of the option table.
struct OptionFlag {
  CLI::App& app;
  const OptionInfo& info;
  std::string names = info.flags.empty() ? fmt::format("--{}", info.name) : std::string(info.flags);
  std::string help = std::string(info.help);

  void add(bool& value) const {
    if (info.spelling == Spelling::presence) {
      app.add_flag(names, value, help);
    } else if (info.spelling == Spelling::number) {
      app.add_option_function<Index>(
             names, [&value](Index number) { value = number != 0; }, help)
          ->type_name("0|1");
    } else {
      add_choice(app, names, value, {{"on", true}, {"off", false}}, help);
    }
  }

  template <class Value>
  void add(std::optional<Value>& value) const {
    add_number<Value>([&value](Value number) { value = number; });
  }

  template <class Value>
  void add(Value& value) const {
    if constexpr (std::is_enum_v<Value>) {
      std::map<std::string, Value> choices;
      for (const auto& [name, choice] : choices_of(value)) choices.emplace(name, choice);
      add_choice(app, names, value, choices, help);
    } else if (info.spelling == Spelling::bytes) {
      add_number<double>([&value](double bytes) { value = static_cast<Value>(std::ceil(bytes)); })
          ->transform(CLI::AsNumberWithUnit(byte_units()).description(""))
          ->type_name("SIZE");
    } else {
      CLI::Option* option = add_number<Value>([&value](Value number) { value = number; });
      if (std::isfinite(static_cast<double>(value))) option->default_str(fmt::format("{}", value));
    }
  }

  template <class Number>
  CLI::Option* add_number(const std::function<void(const Number&)>& assign) const {  // NOLINT(modernize-use-nodiscard)
    return app.add_option_function<Number>(names, assign, help)->check(within(info.least, info.most));
  }
};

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

void add_option_flags(CLI::App& app, Options& options, OptionGroup group, const std::string& heading) {
  app.option_defaults()->group(heading);
  for_each_option(options, [&](auto& value, const OptionInfo& info) {
    if (info.group == group) OptionFlag{app, info}.add(value);
  });
}

void add_solver_flags(CLI::App& app, Options& options) {
  app.get_formatter()->column_width(44);
  app.set_version_flag("--version", version_text(), "Print the version and the build flags and exit")->group("Options");
  app.option_defaults()->multi_option_policy(CLI::MultiOptionPolicy::TakeLast);
  add_option_flags(app, options, OptionGroup::states, "States");
  add_option_flags(app, options, OptionGroup::method, "Method");
  add_option_flags(app, options, OptionGroup::resources, "Memory and ranks");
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
