#include "io/helpers.h"

#include <lzma.h>
#include <zlib.h>

#include <sstream>

namespace sbd::test {

testing::AssertionResult mentions(const std::string& text, std::initializer_list<std::string_view> parts) {
  for (const std::string_view part : parts) {
    if (text.find(part) == std::string::npos) {
      return testing::AssertionFailure() << "'" << part << "' is not in: " << text;
    }
  }
  return testing::AssertionSuccess();
}

std::string refusal(const std::function<void()>& read) {
  try {
    read();
  } catch (const Error& error) {
    return error.what();
  }
  return "accepted";
}

std::string replace_all(std::string text, std::string_view from, std::string_view to) {
  std::string result;
  std::size_t done = 0;
  for (std::size_t at = 0; (at = text.find(from, done)) != std::string::npos; done = at + from.size()) {
    result.append(text, done, at - done).append(to);
  }
  return result + text.erase(0, done);
}

std::string gzip(std::string_view bytes) {
  const ScratchFile scratch("");
  gzFile file = gzopen(scratch.path().c_str(), "wb1");
  gzwrite(file, bytes.data(), bytes.size());
  gzclose(file);
  std::ostringstream packed;
  packed << std::ifstream(scratch.path(), std::ios::binary).rdbuf();
  return packed.str();
}

std::string xz(std::string_view bytes) {
  std::string packed(lzma_stream_buffer_bound(bytes.size()), '\0');
  std::size_t size = 0;
  EXPECT_EQ(lzma_easy_buffer_encode(0, LZMA_CHECK_CRC64, nullptr, reinterpret_cast<const std::uint8_t*>(bytes.data()),
                                    bytes.size(), reinterpret_cast<std::uint8_t*>(packed.data()), &size, packed.size()),
            LZMA_OK);
  return packed.substr(0, size);
}

std::map<std::string, std::string> saved_again(const std::string& text) {
  const std::string windows = replace_all(text, "\n", "\r\n");
  std::string little_endian = "\xFF\xFE";
  std::string big_endian = "\xFE\xFF";
  for (const char c : windows) {
    little_endian += {c, '\0'};
    big_endian += {'\0', c};
  }
  const std::size_t half = text.size() / 2;
  return {{"unchanged", text},
          {"CR LF", windows},
          {"CR", replace_all(text, "\n", "\r")},
          {"byte-order mark", "\xEF\xBB\xBF" + windows},
          {"UTF-16LE", little_endian},
          {"UTF-16BE", big_endian},
          {"no final line break", text.substr(0, text.size() - 1)},
          {"blank lines", "\n" + replace_all(text, "\n", "\n\n")},
          {"trailing spaces", replace_all(text, "\n", " \t\n")},
          {"tabs", replace_all(text, " ", "\t")},
          {"gzip", gzip(text)},
          {"gzip in two members", gzip(text.substr(0, half)) + gzip(text.substr(half))},
          {"xz", xz(text)},
          {"xz in two streams", xz(text.substr(0, half)) + xz(text.substr(half))}};
}

std::vector<double> numbers_of(Integrals integrals) {
  std::vector<double> numbers;
  for (const auto array : integrals.storage()) numbers.insert(numbers.end(), array.begin(), array.end());
  return numbers;
}

std::vector<std::string> texts_of(const StringList& strings) {
  std::vector<std::string> texts(strings.size());
  for (Index i = 0; i < strings.size(); ++i) texts[i] = to_text(strings[i], strings.orbitals());
  return texts;
}

std::vector<std::string> texts_of(const Basis& basis) {
  const auto alpha = texts_of(basis.alpha());
  const auto beta = texts_of(basis.beta());
  std::vector<std::string> texts(basis.size());
  for (Index i = 0; i < basis.size(); ++i) texts[i] = alpha[basis[i].alpha] + " " + beta[basis[i].beta];
  return texts;
}

}  // namespace sbd::test
