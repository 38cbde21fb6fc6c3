#include "common/file_checks.h"

#include <fmt/core.h>

#include <map>

#include "sbd/core/error.h"
#include "sbd/io/destination.h"
#include "sbd/io/output_file.h"

namespace sbd::program {
namespace {

namespace fs = std::filesystem;

struct Use {
  std::string role;
  fs::path path;
};
using Uses = std::map<io::FileIdentity, Use>;

std::optional<io::FileIdentity> identity(const fs::path& path) {
  return path.empty() ? std::nullopt : io::file_identity(path);
}

Uses uses_of(const std::vector<Files>& groups) {
  Uses uses;
  for (const auto& [role, paths] : groups) {
    for (const fs::path& path : paths) {
      if (const auto file = identity(path)) uses.emplace(*file, Use{role, path});
    }
  }
  return uses;
}

[[noreturn]] void refuse(const Use& output, std::string_view reason, const Use& other) {
  throw InputError(fmt::format("cannot write {} for {}: {} ({}: {})", output.path.string(), output.role, reason,
                               other.role, other.path.string()));
}

}  // namespace

fs::path path_of(const std::optional<io::StringSource>& source) {
  return source ? std::get<fs::path>(*source) : fs::path();
}

std::vector<Files> problem_files(const fs::path& fcidump, const io::BasisRequest& basis) {
  return {{"the integrals", {fcidump}},
          {"the alpha strings", {path_of(basis.alpha)}},
          {"the beta strings", {path_of(basis.beta)}},
          {"the determinants", basis.determinant_files},
          {"the samples", {basis.samples.value_or("")}}};
}

void check_files(const std::vector<Files>& inputs, const std::vector<PlannedOutput>& outputs) {
  const Uses read = uses_of(inputs);
  Uses written = uses_of({{"standard output", {"/dev/stdout"}}, {"standard error", {"/dev/stderr"}}});
  for (const auto& [files, updates] : outputs) {
    const Uses updated = uses_of({{files.role, updates}});
    for (const fs::path& path : files.paths) {
      if (!path.empty()) io::check_writable(path);
      const auto file = identity(path);
      if (!file) continue;
      const Use use{files.role, path};
      if (read.contains(*file) && (io::is_stream(path) || !updated.contains(*file))) {
        refuse(use, "it is an input of this run", read.at(*file));
      }
      const auto [other, is_first] = written.emplace(*file, use);
      if (!is_first && io::replace_each_other(path, other->second.path)) {
        refuse(use, "two outputs are this one file", other->second);
      }
    }
  }
}

}  // namespace sbd::program
