// How Qiskit and Python spell a shot, besides as a plain bitstring: with a space between classical registers, or as an
// integer after 0x or 0b.
#pragma once

#include <string_view>
#include <vector>

#include "io/text/bit_rows.h"

namespace sbd::io {

bool has_base_prefix(std::string_view text);

/// Whether `field` is a whole shot in any spelling.
bool spells_shot(std::string_view field, BitWidth width);

/// Throws InputError for anything but a shot.
Bits parse_shot(std::string_view text, BitWidth width, FilePlace place);

/// Makes one field of those that are the registers of a shot. The fields must be views into one line.
void join_registers(std::vector<std::string_view>& fields, BitWidth width, FilePlace place);

}  // namespace sbd::io
