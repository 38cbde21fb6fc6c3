// The options, by the names of the option table.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "bindings.h"
#include "sbd/core/error.h"
#include "sbd/solver/option_table.h"

namespace sbd::python {
namespace {

template <class Enum>
std::vector<std::string_view> names_of(Enum any) {
  std::vector<std::string_view> names;
  for (const auto& choice : choices_of(any)) names.push_back(choice.first);
  return names;
}

template <class Value>
std::string annotation(const Value& value, const OptionInfo& info) {
  if constexpr (std::is_enum_v<Value>) {
    return fmt::format("Literal[\"{}\"]", fmt::join(names_of(value), "\", \""));
  } else if constexpr (std::is_arithmetic_v<Value>) {
    if (std::is_same_v<Value, bool>) return "bool";
    return std::is_integral_v<Value> && info.spelling != Spelling::bytes ? "int" : "float";
  } else {
    return annotation(typename Value::value_type{}, info) + " | None";
  }
}

/// Python has checked the type against the annotation.
template <class Value>
void assign(Value& value, const OptionInfo& info, nb::handle given) {
  if constexpr (std::is_enum_v<Value>) {
    const auto name = nb::cast<std::string>(given);
    const auto choices = choices_of(value);
    const auto found = std::ranges::find(choices, name, [](const auto& choice) { return choice.first; });
    if (found == choices.end()) {
      throw InputError(
          fmt::format("{} is '{}'; the choices are {}", info.name, name, fmt::join(names_of(value), ", ")));
    }
    value = found->second;
    return;
  } else if constexpr (std::is_same_v<Value, Index>) {
    if (double bytes = 0; info.spelling == Spelling::bytes && nb::try_cast(given, bytes) && !std::isnan(bytes)) {
      if (bytes < 0) throw InputError(fmt::format("{} is {}, but it cannot be negative", info.name, bytes));
      value = static_cast<Index>(std::ceil(std::min(bytes, info.most)));  // Away from 0, which stands for no limit.
      return;
    }
  }
  if (!nb::try_cast(given, value)) {
    throw InputError(fmt::format("{} is {}, which is out of range", info.name, nb::repr(given).c_str()));
  }
}

}  // namespace

void bind_options(nb::module_& module) {
  const auto set = [](Options& options, const std::string& name, nb::handle given) {
    for_each_option(options, [&](auto& value, const OptionInfo& info) {
      if (info.name == name) assign(value, info, given);
    });
  };
  nb::class_<Options>(module, "Options")
      .def(nb::init<>())
      .def("set", set, nb::arg(), nb::arg().none())
      .def_rw("start", &Options::start);

  nb::list table;
  const Options defaults;
  for_each_option(defaults, [&](const auto& value, const OptionInfo& info) {
    table.append(nb::make_tuple(std::string(info.name), annotation(value, info), std::string(info.help)));
  });
  module.attr("option_table") = table;
  module.attr("default_tolerance") = defaults.tolerance;
}

}  // namespace sbd::python
