#include "sbd/io/strings.h"

#include "io/text/bit_rows.h"
#include "io/text/record_file.h"

namespace sbd::io {

StringList read_strings(const std::filesystem::path& path, int orbitals, Remarks& remarks) {
  const BitWidth width(orbitals, 1);
  const FilePlace whole_file{path.native()};
  std::vector<Word> words;
  int electrons = 0;
  const auto add = [&](const Bits& bits, const auto& place_of_string) {
    const std::span string(bits.data(), words_for(orbitals));
    if (words.empty()) electrons = count_electrons(string);
    if (count_electrons(string) != electrons) {
      throw InputError(fmt::format("{} {} has {} electrons, but the first string has {}", place_of_string(),
                                   to_text(string, orbitals), count_electrons(string), electrons));
    }
    words.insert(words.end(), string.begin(), string.end());
  };

  if (is_binary_name(path)) {
    const std::string record = fmt::format("strings of {} orbitals", orbitals);
    read_records(path, ceil_div(orbitals, 8), record, [&](std::string_view bytes, Index number) {
      Bits bits{};
      for (std::size_t k = 0; k < bytes.size(); ++k) {
        bits[k / 8] |= Word{static_cast<unsigned char>(bytes[bytes.size() - 1 - k])} << (k % 8 * 8);
      }
      if (bits[orbitals / word_bits] >> (orbitals % word_bits) != 0) {
        whole_file.fail("binary string {} has an electron beyond the {} orbitals", number, orbitals);
      }
      add(bits, [&] { return whole_file.message("binary string {}:", number); });
    });
  } else {
    TextFile file(open_text(path));
    const BitRows rows(file, width, remarks);
    for (; const auto line = file.peek_line(); file.skip_line()) {
      if (const auto row = rows.parse(*line, file.place())) {
        add(row->bits, [&] { return file.place().message("the string"); });
      }
    }
  }

  try {
    return {orbitals, std::move(words)};
  } catch (const InputError& error) {
    whole_file.fail("{}", error.what());
  }
}

}  // namespace sbd::io
