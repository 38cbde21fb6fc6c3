#include "sbd/io/file_series.h"

#include <fmt/core.h>

#include "sbd/io/destination.h"

namespace sbd::io {

std::filesystem::path FileSeries::operator[](Index number) const {
  return fmt::format("{}{:06}{}", prefix, number, extension);
}

std::vector<std::filesystem::path> FileSeries::existing(Index first) const {
  std::vector<std::filesystem::path> paths;
  std::error_code absent;
  for (Index number = first; std::filesystem::exists((*this)[number], absent); ++number)
    paths.push_back((*this)[number]);
  return paths;
}

std::vector<std::filesystem::path> FileSeries::claimed_by(Index files) const {
  const Index gap = files + std::ssize(existing(files));
  std::vector<std::filesystem::path> paths;
  for (Index number = 0; number <= gap; ++number) paths.push_back((*this)[number]);
  return paths;
}

void SeriesWriter::commit() {
  for (OutputFile& file : files_) file.close();
  for (OutputFile& file : files_) file.commit();
  for (const std::filesystem::path& path : series_.existing(std::ssize(files_))) {
    if (!is_stream(path)) std::filesystem::remove(path);
  }
}

}  // namespace sbd::io
