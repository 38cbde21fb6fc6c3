#include "bench/case_table.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <sstream>

namespace sbd::program {
namespace {

std::vector<std::string> split_cells(const std::string& line) {
  std::vector<std::string> cells;
  std::istringstream stream(line);
  for (std::string cell; std::getline(stream, cell, '\t');) cells.push_back(cell == "-" ? "" : cell);
  return cells;
}

std::optional<double> number_in(const std::string& cell) {
  if (cell.empty()) return std::nullopt;
  double value = 0;
  const auto [end, error] = std::from_chars(cell.data(), cell.data() + cell.size(), value);
  if (error != std::errc() || *end != '\0') throw InputError(fmt::format("'{}' is not a number", cell));
  return value;
}

Case parse_case(const std::vector<std::string>& columns, std::vector<std::string> cells,
                const std::filesystem::path& folder) {
  cells.resize(columns.size());
  Case row;
  for (std::size_t k = 0; k < columns.size(); ++k) {
    const std::string& column = columns[k];
    const std::string& cell = cells[k];
    if (const bool of_product = column.ends_with("_sigma_ms"); of_product || column.ends_with("_solve_s")) {
      std::optional<double> seconds = number_in(cell);
      if (seconds && of_product) *seconds /= 1000;
      row.references.push_back({column.substr(0, column.rfind('_')), of_product, seconds});
    }
    if (cell.empty()) continue;
    if (column == "case") row.name = cell;
    if (column == "fcidump") row.fcidump = folder / (cell + ".fcidump");
    if (column == "alpha") row.basis.alpha = folder / (cell + ".txt");
    if (column == "beta") row.basis.beta = folder / (cell + ".txt");
    if (column == "energy") row.energy = number_in(cell);
  }
  if (row.name.empty() || row.fcidump.empty() || !row.basis.alpha) {
    throw InputError("a row needs values in the columns case, fcidump and alpha");
  }
  return row;
}

}  // namespace

std::vector<Case> parse_cases(const std::string& text, const std::filesystem::path& path) {
  std::vector<std::string> columns;
  std::vector<Case> cases;
  std::istringstream lines(text);
  int number = 0;
  for (std::string line; std::getline(lines, line);) {
    ++number;
    std::erase(line, '\r');
    if (line.empty()) continue;
    if (columns.empty()) {
      columns = split_cells(line);
      continue;
    }
    try {
      cases.push_back(parse_case(columns, split_cells(line), path.parent_path()));
    } catch (const InputError& error) {
      throw InputError(fmt::format("{}:{}: {}", path.string(), number, error.what()));
    }
  }
  if (cases.empty()) throw InputError(fmt::format("{} has no cases", path.string()));
  return cases;
}

}  // namespace sbd::program
