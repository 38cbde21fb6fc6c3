#include "sbd/io/carryover_files.h"

namespace sbd::io {

void write_strings(const std::filesystem::path& path, std::span<const Word> words, int orbitals) {
  OutputFile file(path);
  for (; !words.empty(); words = words.subspan(words_for(orbitals))) file.write_text(to_text(words, orbitals) + '\n');
  file.commit();
}

void write_determinants(const std::string& prefix, const InterleavedList& determinants, int files) {
  SeriesWriter series(determinant_files(prefix));
  Index i = 0;
  for (int k = 0; k < files; ++k) {
    OutputFile& file = series.add_file();
    for (; i < part_begin(determinants.size(), files, k + 1); ++i) file.write_text(determinants.text(i) + '\n');
    file.close();
  }
  series.commit();
}

}  // namespace sbd::io
