#include "sbd/io/output_file.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>
#include <fstream>
#include <random>
#include <system_error>
#include <vector>

#include "sbd/core/error.h"
#include "sbd/io/destination.h"
#include "sbd/parallel/first_rank.h"

namespace sbd::io {
namespace {

namespace fs = std::filesystem;

/// Throws the reason that errno holds.
template <class Failure>
[[noreturn]] void fail_to_write(const fs::path& path) {
  throw Failure(fmt::format("cannot write {}: {}", path.string(), std::generic_category().message(errno)));
}

void check_access(const fs::path& target) {
  std::error_code absent;
  const fs::file_status status = fs::status(target, absent);
  if (fs::is_directory(status) || !target.has_filename()) {
    throw InputError(fmt::format("cannot write {}: it names a folder", target.string()));
  }
  if (const std::optional<int> descriptor = named_descriptor(target)) {
    const int flags = fcntl(*descriptor, F_GETFL);
    if (flags >= 0 && (flags & O_ACCMODE) != O_RDONLY) return;
    throw InputError(fmt::format("cannot write {}: the descriptor is not open for writing", target.string()));
  }
  if (fs::exists(status) && access(target.c_str(), W_OK) != 0) fail_to_write<InputError>(target);
}

/// Opening a descriptor by its name would truncate the file behind it, and write at an offset of its own.
std::FILE* open_stream(const fs::path& path) {
  const std::optional<int> descriptor = named_descriptor(path);
  return descriptor ? fdopen(dup(*descriptor), "wb") : std::fopen(path.c_str(), "wb");
}

void copy_to_stream(const fs::path& source, const fs::path& stream) {
  std::ifstream input(source, std::ios::binary);
  OutputFile output(stream);
  std::vector<char> chunk(std::size_t{1} << 20);
  while (input.read(chunk.data(), std::ssize(chunk)).gcount() > 0) output.write(std::span(chunk).first(input.gcount()));
  if (!input.eof()) fail_to_write<Error>(stream);
  output.commit();
}

}  // namespace

DraftFile::DraftFile(const fs::path& target)
    : for_stream_(is_stream(target)), target_(for_stream_ ? target : follow_links(target)) {
  check_access(target);
  const fs::path stem = for_stream_ ? fs::temp_directory_path() / "fastsbd" : target_;
  draft_ = fmt::format("{}.partial-{:08x}", stem.string(), std::random_device()());
  std::FILE* created = std::fopen(draft_.c_str(), "wx");
  if (created == nullptr || std::fclose(created) != 0) fail_to_write<InputError>(for_stream_ ? draft_ : target);
}

DraftFile::~DraftFile() {
  std::error_code ignored;
  fs::remove(draft_, ignored);
}

void DraftFile::commit() {
  if (for_stream_) return copy_to_stream(draft_, target_);
  const int descriptor = open(draft_.c_str(), O_WRONLY);
  const bool flushed = descriptor >= 0 && fsync(descriptor) == 0;
  if (descriptor >= 0) ::close(descriptor);
  if (!flushed || std::rename(draft_.c_str(), target_.c_str()) != 0) fail_to_write<Error>(target_);
}

void check_writable(const fs::path& path) {
  if (is_stream(path)) return check_access(path);  // Opening a pipe would end its reader's input.
  const DraftFile trial(path);
}

OutputFile::OutputFile(const fs::path& path) : path_(path), stream_(nullptr, &std::fclose) {
  stream_.reset(is_stream(path) ? open_stream(path) : std::fopen(draft_.emplace(path).path().c_str(), "wb"));
  if (!stream_) fail_to_write<InputError>(path_);
}

void OutputFile::write_bytes(std::span<const std::byte> bytes) {
  if (!bytes.empty() && std::fwrite(bytes.data(), bytes.size(), 1, stream_.get()) != 1) fail_to_write<Error>(path_);
}

void OutputFile::close() {
  if (stream_ && std::fclose(stream_.release()) != 0) fail_to_write<Error>(path_);
}

void OutputFile::commit() {
  close();
  if (draft_) draft_->commit();
}

void write_text_file(const fs::path& path, std::string_view text) {
  OutputFile file(path);
  file.write_text(text);
  file.commit();
}

void stream_to_first_rank(const Wavefunction& state, const Communicator& communicator,
                          const std::function<void(Index, std::span<const double>)>& visit) {
  state.for_each_slab(
      [&](Index first, std::span<const double> slab) { run_on_first_rank(communicator, [&] { visit(first, slab); }); });
}

}  // namespace sbd::io
