#pragma once

#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <string>
#include <string_view>

namespace sbd::test {

/// A temporary file with the given bytes, whose name ends in `suffix`.
class ScratchFile {
 public:
  explicit ScratchFile(std::string_view bytes, const std::string& suffix = "input.txt") {
    static int serial = 0;
    path_ = std::filesystem::temp_directory_path() /
            ("sbd-" + std::to_string(getpid()) + "-" + std::to_string(++serial) + "-" + suffix);
    std::ofstream(path_, std::ios::binary) << bytes;
  }
  ScratchFile(const ScratchFile&) = delete;
  ScratchFile& operator=(const ScratchFile&) = delete;
  ~ScratchFile() { unlink(path_.c_str()); }

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

}  // namespace sbd::test
