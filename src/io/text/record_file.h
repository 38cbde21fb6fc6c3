// Binary files of records of one size, without a header.
#pragma once

#include <filesystem>
#include <functional>
#include <string_view>

#include "sbd/core/types.h"
#include "sbd/io/packing.h"

namespace sbd::io {

/// Calls visit(bytes, number) for each record, numbered from 1. If the file cannot be read, or ends within a record,
/// throws InputError; `record` then says what one is, as in "strings of 20 orbitals".
void read_records(const std::filesystem::path& path, std::size_t record_bytes, std::string_view record,
                  const std::function<void(std::string_view, Index)>& visit);

}  // namespace sbd::io
