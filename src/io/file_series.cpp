#include "sbd/io/file_series.h"

#include <fmt/core.h>

namespace sbd::io {

std::filesystem::path FileSeries::operator[](Index number) const {
  return fmt::format("{}{:06}{}", prefix, number, extension);
}

std::vector<std::filesystem::path> FileSeries::existing() const {
  std::vector<std::filesystem::path> paths;
  while (std::filesystem::exists((*this)[std::ssize(paths)])) paths.push_back((*this)[std::ssize(paths)]);
  return paths;
}

void SeriesWriter::commit() {
  for (OutputFile& file : files_) file.close();
  for (OutputFile& file : files_) file.commit();
  const std::vector<std::filesystem::path> paths = series_.existing();
  for (std::size_t number = files_.size(); number < paths.size(); ++number) std::filesystem::remove(paths[number]);
}

}  // namespace sbd::io
