#include "sbd/io/output_file.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>
#include <random>
#include <system_error>

#include "sbd/core/error.h"
#include "sbd/parallel/first_rank.h"

namespace sbd::io {
namespace {

namespace fs = std::filesystem;

/// Throws the reason that errno holds.
template <class Failure>
[[noreturn]] void fail_to_write(const fs::path& path) {
  throw Failure(fmt::format("cannot write {}: {}", path.string(), std::generic_category().message(errno)));
}

}  // namespace

DraftFile::DraftFile(const fs::path& target) : target_(target), draft_(target) {
  std::error_code absent;
  const fs::file_status status = fs::status(target, absent);
  if (fs::is_directory(status) || !target.has_filename()) {
    throw InputError(fmt::format("cannot write {}: it names a folder", target.string()));
  }
  if (fs::exists(status) && access(target.c_str(), W_OK) != 0) fail_to_write<InputError>(target);
  if (fs::is_other(status)) return;

  if (fs::exists(status)) target_ = fs::canonical(target);
  draft_ = fmt::format("{}.partial-{:08x}", target_.string(), std::random_device()());
  std::FILE* created = std::fopen(draft_.c_str(), "wx");
  if (created == nullptr || std::fclose(created) != 0) fail_to_write<InputError>(target);
}

DraftFile::~DraftFile() {
  std::error_code ignored;
  if (draft_ != target_) fs::remove(draft_, ignored);
}

void DraftFile::commit() {
  if (draft_ == target_) return;
  const int descriptor = open(draft_.c_str(), O_WRONLY);
  const bool flushed = descriptor >= 0 && fsync(descriptor) == 0;
  if (descriptor >= 0) ::close(descriptor);
  if (!flushed || std::rename(draft_.c_str(), target_.c_str()) != 0) fail_to_write<Error>(target_);
}

void check_writable(const fs::path& path) { const DraftFile trial(path); }

OutputFile::OutputFile(const fs::path& path)
    : path_(path), draft_(path), stream_(std::fopen(draft_.path().c_str(), "wb"), &std::fclose) {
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
  draft_.commit();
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
