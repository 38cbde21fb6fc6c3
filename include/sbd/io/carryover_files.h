// Carryover as text, in the forms that --adetfile and --detfiles read.
#pragma once

#include <filesystem>
#include <span>
#include <string>

#include "sbd/io/file_series.h"
#include "sbd/io/interleaved_list.h"

namespace sbd::io {

/// One line per string, in the given order. `words` has words_for(orbitals) per string, and may be empty.
void write_strings(const std::filesystem::path& path, std::span<const Word> words, int orbitals);

inline FileSeries determinant_files(const std::string& prefix) { return {prefix, ".txt"}; }

/// One line per determinant, split evenly over the first `files` of determinant_files(prefix).
void write_determinants(const std::string& prefix, const InterleavedList& determinants, int files);

}  // namespace sbd::io
