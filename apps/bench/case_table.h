// The table of benchmark cases: tab-separated, with a header row. A cell of "-" has no value.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "sbd/io/problem.h"

namespace sbd::program {

/// Another program's time: a column whose name ends in _sigma_ms (one product) or _solve_s.
struct ReferenceTime {
  std::string name;  ///< The column's, without the unit.
  bool of_product;
  std::optional<double> seconds;
};

struct Case {
  std::string name;
  std::filesystem::path fcidump;
  io::BasisRequest basis;
  std::optional<double> energy;
  std::vector<ReferenceTime> references;
};

/// Parses the `text` of the file at `path`. The columns `fcidump`, `alpha` and `beta` name files beside it, without
/// .fcidump and .txt. Throws InputError.
std::vector<Case> parse_cases(const std::string& text, const std::filesystem::path& path);

}  // namespace sbd::program
