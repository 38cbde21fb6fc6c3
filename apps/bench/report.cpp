#include "bench/report.h"

#include <fmt/format.h>

#include "common/json_output.h"
#include "sbd/io/output_file.h"
#include "sbd/parallel/first_rank.h"

namespace sbd::program {
namespace {

using Cells = std::vector<std::string>;

Cells header_cells(const Measurement& measurement) {
  Cells cells{"case", "backend"};
  for (const Figure& figure : measurement.figures) cells.push_back(figure.name);
  return cells;
}

Cells row_cells(const Measurement& measurement) {
  Cells cells{measurement.name, measurement.plan.backend.empty() ? "-" : measurement.plan.backend};
  for (const Figure& figure : measurement.figures) {
    cells.push_back(figure.value ? fmt::format(fmt::runtime(figure.format), *figure.value) : "-");
  }
  return cells;
}

std::string aligned(const Cells& cells, const Measurement& measurement, std::size_t name_width) {
  std::string line = fmt::format("{:<{}} {:>8}", cells[0], name_width, cells[1]);
  for (std::size_t k = 2; const Figure& figure : measurement.figures) {
    line += fmt::format(" {:>{}}", cells[k++], std::max(figure.name.size(), figure.least_width));
  }
  return line;
}

}  // namespace

std::string header_line(const Measurement& measurement, std::size_t name_width) {
  return aligned(header_cells(measurement), measurement, name_width);
}

std::string row_line(const Measurement& measurement, std::size_t name_width) {
  return aligned(row_cells(measurement), measurement, name_width);
}

void write_bench_tsv(const std::string& path, std::span<const Measurement> measurements, const Communicator& ranks) {
  std::string text = fmt::format("{}\n", fmt::join(header_cells(measurements.front()), "\t"));
  for (const Measurement& row : measurements) text += fmt::format("{}\n", fmt::join(row_cells(row), "\t"));
  run_on_first_rank(ranks, [&] { io::write_text_file(path, text); });
}

void write_bench_json(const std::string& path, std::span<const Measurement> measurements, const Communicator& ranks) {
  Json cases = Json::array();
  for (const Measurement& measurement : measurements) {
    Json row = {{"case", measurement.name}, {"converged", measurement.converged}};
    for (const Figure& figure : measurement.figures) row[figure.name] = figure.value ? Json(*figure.value) : Json();
    row["plan"] = measurement.plan.backend.empty() ? Json() : plan_json(measurement.plan);
    row["timings"] = timings_json(measurement.timings);
    cases.push_back(std::move(row));
  }
  write_json(path, {{"ranks", ranks.size()}, {"cases", std::move(cases)}}, ranks);
}

}  // namespace sbd::program
