// Lists of occupation strings of one spin.
#pragma once

#include <filesystem>

#include "sbd/basis/string_list.h"
#include "sbd/io/remarks.h"

namespace sbd::io {

/// Reads text with one string per line and orbital 0 on the right. If the extension is .bin, each string is instead a
/// big-endian integer of ceil(orbitals / 8) bytes. Throws InputError with the file, line and cause.
StringList read_strings(const std::filesystem::path& path, int orbitals, Remarks& remarks);

}  // namespace sbd::io
