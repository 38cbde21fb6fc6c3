// Where a write to a path ends up.
#pragma once

#include <sys/types.h>

#include <filesystem>
#include <optional>
#include <utility>
#include <variant>

namespace sbd::io {

/// The end of a chain of symbolic links, which need not exist. The chain also ends at a descriptor, such as /dev/fd/1.
/// Throws InputError for a loop.
std::filesystem::path follow_links(const std::filesystem::path& path);

/// The descriptor of this process that `path` stands for, as /dev/stdout does for 1.
std::optional<int> named_descriptor(const std::filesystem::path& path);

/// Whether `path` is a descriptor, a pipe or a device. These are written to, and never replaced.
bool is_stream(const std::filesystem::path& path);

/// Equal for all names of one file: its device and inode or, until it exists, its canonical path.
using FileIdentity = std::variant<std::pair<dev_t, ino_t>, std::filesystem::path>;

/// Nothing for a pipe or a device, which holds no contents to lose.
std::optional<FileIdentity> file_identity(const std::filesystem::path& path);

/// Whether a write to one of the two would replace what was written to the other.
bool replace_each_other(const std::filesystem::path& first, const std::filesystem::path& second);

}  // namespace sbd::io
