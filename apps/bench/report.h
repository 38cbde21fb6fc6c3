// The results of a benchmark, for people and for scripts.
#pragma once

#include <span>
#include <string>

#include "bench/measure.h"

namespace sbd::program {

/// Aligned lines of a table whose first column is `name_width` wide.
std::string header_line(const Measurement& measurement, std::size_t name_width);
std::string row_line(const Measurement& measurement, std::size_t name_width);

/// Both are collective.
void write_bench_tsv(const std::string& path, std::span<const Measurement> measurements, const Communicator& ranks);
void write_bench_json(const std::string& path, std::span<const Measurement> measurements, const Communicator& ranks);

}  // namespace sbd::program
