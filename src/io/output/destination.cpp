#include "sbd/io/destination.h"

#include <fmt/core.h>
#include <sys/stat.h>

#include <charconv>
#include <string>

#include "sbd/core/error.h"

namespace sbd::io {
namespace {

namespace fs = std::filesystem;

std::optional<int> descriptor_at(const fs::path& path) {
  if (std::error_code absent; !fs::equivalent(path.parent_path(), "/dev/fd", absent)) return std::nullopt;
  const std::string name = path.filename();
  int descriptor = 0;
  const auto [end, status] = std::from_chars(name.data(), name.data() + name.size(), descriptor);
  return status == std::errc{} && *end == '\0' ? std::optional(descriptor) : std::nullopt;
}

}  // namespace

fs::path follow_links(const fs::path& path) {
  constexpr int most_links = 40;  // As in Linux.
  fs::path end = path;
  for (int links = 0; links <= most_links; ++links) {
    if (std::error_code absent; descriptor_at(end) || !fs::is_symlink(end, absent)) return end;
    end = end.parent_path() / fs::read_symlink(end);
  }
  throw InputError(fmt::format("cannot use {}: its symbolic links form a loop", path.string()));
}

std::optional<int> named_descriptor(const fs::path& path) { return descriptor_at(follow_links(path)); }

bool is_stream(const fs::path& path) {
  std::error_code absent;
  return named_descriptor(path) || fs::is_other(path, absent);
}

std::optional<FileIdentity> file_identity(const fs::path& path) {
  if (struct stat status{}; stat(path.c_str(), &status) == 0) {
    if (!S_ISREG(status.st_mode)) return std::nullopt;
    return std::pair(status.st_dev, status.st_ino);
  }
  std::error_code unreachable;
  const fs::path canonical = fs::weakly_canonical(fs::absolute(follow_links(path)), unreachable);
  return unreachable ? path : canonical;
}

bool replace_each_other(const fs::path& first, const fs::path& second) {
  if (first.empty() || second.empty() || (is_stream(first) && is_stream(second))) return false;
  return file_identity(first) == file_identity(second);
}

}  // namespace sbd::io
