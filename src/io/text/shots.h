// The two forms of a samples file.
#pragma once

#include <cmath>
#include <functional>
#include <memory>

#include "io/text/bit_rows.h"

namespace sbd::io {

/// Takes a bitstring and how often it was measured: a finite count or probability.
using ShotVisitor = std::function<void(const Bits&, double)>;

/// Error mitigation gives negative quasi-probabilities, but nothing gives negative whole counts.
inline bool is_count(double value) { return std::isfinite(value) && (value >= 0 || value != std::floor(value)); }

/// Whether JSON follows the comments at the start of `stream`. Throws InputError if it follows other text.
bool holds_json(TextStream& stream);

/// Reads an object of counts, or an array of bitstrings.
void read_json_shots(TextStream& stream, BitWidth width, const ShotVisitor& visit);

/// Reads one bitstring per line. A number after it, or else before it, is its count, unless that numbers the rows.
void read_text_shots(TextFile& file, BitWidth width, const ShotVisitor& visit, Remarks& remarks);

}  // namespace sbd::io
