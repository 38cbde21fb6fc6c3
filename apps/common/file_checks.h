// The check, before any work is done, that a run will destroy no file.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "sbd/io/problem.h"

namespace sbd::program {

/// Files by what they are to the user, such as "--json". An empty path stands for no file.
struct Files {
  std::string role;
  std::vector<std::filesystem::path> paths;
};

struct PlannedOutput {
  Files files;
  std::vector<std::filesystem::path> updates = {};  ///< The inputs that it is meant to replace.
};

/// The file of a list of strings, or an empty path.
std::filesystem::path path_of(const std::optional<io::StringSource>& source);

std::vector<Files> problem_files(const std::filesystem::path& fcidump, const io::BasisRequest& basis);

/// Throws InputError if an output cannot be written, or is the same file as an input, as another output, or as the log.
void check_files(const std::vector<Files>& inputs, const std::vector<PlannedOutput>& outputs);

}  // namespace sbd::program
