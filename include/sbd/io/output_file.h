// Atomic output: a file appears under its name complete or not at all, and until then an earlier one stays intact.
// A descriptor such as /dev/stdout, a pipe or a device is written to instead.
#pragma once

#include <cstdio>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string_view>

#include "sbd/basis/wavefunction.h"
#include "sbd/parallel/communicator.h"

namespace sbd::io {

/// A draft beside `target` that replaces it on commit(), and is removed otherwise. Symbolic links are followed.
/// The draft for a stream lies in the temporary folder, and commit() copies it there.
class DraftFile {
 public:
  /// Throws InputError if the target is a folder or cannot be written.
  explicit DraftFile(const std::filesystem::path& target);
  DraftFile(const DraftFile&) = delete;
  DraftFile& operator=(const DraftFile&) = delete;
  ~DraftFile();

  [[nodiscard]] const std::filesystem::path& path() const { return draft_; }

  /// Flushes the closed draft to the disk and gives it the target's name.
  void commit();

 private:
  bool for_stream_;
  std::filesystem::path target_;
  std::filesystem::path draft_;
};

/// Throws InputError unless `path` can be written. Leaves nothing behind.
void check_writable(const std::filesystem::path& path);

/// A buffered, atomic file. A failed write throws Error.
class OutputFile {
 public:
  explicit OutputFile(const std::filesystem::path& path);

  void write_text(std::string_view text) { write(std::span(text)); }

  template <class Range>
  void write(const Range& values) {
    write_bytes(std::as_bytes(std::span(values)));
  }

  /// Ends writing without committing, for files that must appear together.
  void close();
  void commit();

 private:
  void write_bytes(std::span<const std::byte> bytes);

  std::filesystem::path path_;
  std::optional<DraftFile> draft_;  ///< None for a stream.
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> stream_;
};

void write_text_file(const std::filesystem::path& path, std::string_view text);

/// Collective. Passes every slab of `state` to visit(first, amplitudes) on rank 0. If that throws, every rank throws.
void stream_to_first_rank(const Wavefunction& state, const Communicator& communicator,
                          const std::function<void(Index, std::span<const double>)>& visit);

}  // namespace sbd::io
