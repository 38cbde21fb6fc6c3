// The two forms of a samples file.
#pragma once

#include <functional>
#include <memory>

#include "input/bit_rows.h"

namespace sbd::io {

/// Takes a bitstring and how often it was measured: a count or a probability, finite and not negative.
using ShotVisitor = std::function<void(const Bits&, double)>;

/// Reads an object of counts, or an array of bitstrings.
void read_json_shots(TextStream& stream, BitWidth width, const ShotVisitor& visit);

/// Reads one bitstring per line. A number after it, or else before it, is its count, unless that numbers the rows.
void read_text_shots(TextFile& file, BitWidth width, const ShotVisitor& visit, Remarks& remarks);

}  // namespace sbd::io
