#include "sbd/io/prefect_files.h"

#include <fmt/format.h>

#include "sbd/io/output_file.h"

namespace sbd::io {

void write_prefect_numbers(const std::filesystem::path& path, std::span<const double> numbers) {
  write_text_file(path, fmt::format("{}\n", fmt::join(numbers, "\n")));
}

void write_prefect_carryover(const std::filesystem::path& path, std::span<const Word> words, int orbitals) {
  OutputFile file(path);
  for (; !words.empty(); words = words.subspan(words_for(orbitals))) {
    std::vector<std::byte> bytes(ceil_div(orbitals, 8));
    for (int k = 0; k < orbitals; ++k) {
      if (is_occupied(words.data(), orbitals - 1 - k)) bytes[k / 8] |= std::byte{0x80} >> k % 8;
    }
    file.write(bytes);
  }
  file.commit();
}

}  // namespace sbd::io
