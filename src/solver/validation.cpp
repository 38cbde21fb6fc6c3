#include "solver/validation.h"

#include <fmt/core.h>

#include <algorithm>
#include <type_traits>

#include "sbd/core/error.h"
#include "sbd/solver/option_table.h"

namespace sbd {
namespace {

template <class Value>
void check_range(const Value& value, const OptionInfo& info) {
  if constexpr (std::is_arithmetic_v<Value>) {
    const auto number = static_cast<double>(value);
    if (number >= info.least && number <= info.most) return;
    throw InputError(info.most < 1e18
                         ? fmt::format("{} is {}; the limits are {} and {}", info.name, number, info.least, info.most)
                         : fmt::format("{} is {}; it must be a number of {} or more", info.name, number, info.least));
  } else if constexpr (!std::is_enum_v<Value>) {
    if (value) check_range(*value, info);
  }
}

}  // namespace

void validate(const Integrals& integrals, const Options& options) {
  for_each_option(options, [](const auto& value, const OptionInfo& info) { check_range(value, info); });
  if (std::ranges::count(options.start, nullptr) > 0) throw InputError("a start vector is null");
  if (options.spin_square && !integrals.restricted()) {
    throw InputError("S^2 is not available for unrestricted integrals, so it cannot be targeted");
  }
}

void validate(const Integrals& integrals, const Basis& basis, const Options& options) {
  if (integrals.orbitals() != basis.orbitals()) {
    throw InputError(
        fmt::format("the integrals have {} orbitals, but the strings have {}", integrals.orbitals(), basis.orbitals()));
  }
  validate(integrals, options);
  if (options.roots > basis.size()) {
    throw InputError(
        fmt::format("{} roots were asked for, but there are only {} determinants", options.roots, basis.size()));
  }
}

}  // namespace sbd
