// SBD spreads checkpoints and determinant lists over numbered files: a prefix, six digits and an extension.
#pragma once

#include <algorithm>
#include <deque>
#include <filesystem>
#include <string>
#include <vector>

#include "sbd/io/output_file.h"

namespace sbd::io {

/// Where part `index` begins when `items` are split into `parts` as SBD does: the first ones get one item more.
constexpr Index part_begin(Index items, Index parts, Index index) {
  return items / parts * index + std::min(index, items % parts);
}

struct FileSeries {
  std::string prefix;
  std::string extension;

  [[nodiscard]] std::filesystem::path operator[](Index number) const;

  /// The files that exist, from number `first` to the next gap.
  [[nodiscard]] std::vector<std::filesystem::path> existing(Index first = 0) const;

  /// The names that writing `files` files takes: theirs, those of the tail that it removes, and the gap that ends the
  /// series.
  [[nodiscard]] std::vector<std::filesystem::path> claimed_by(Index files) const;
};

/// Writes a series, of which nothing appears before all of it is written.
class SeriesWriter {
 public:
  explicit SeriesWriter(FileSeries series) : series_(std::move(series)) {}

  /// Begins the next file. Close it when it is complete, so that a long series needs few descriptors.
  OutputFile& add_file() { return files_.emplace_back(series_[std::ssize(files_)]); }

  /// Also removes the tail of a longer series that had this name, which readers would take for a part of this one.
  void commit();

 private:
  FileSeries series_;
  std::deque<OutputFile> files_;
};

}  // namespace sbd::io
