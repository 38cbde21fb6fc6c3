#include "sbd/io/determinants.h"

#include <algorithm>
#include <random>

#include "io/helpers.h"
#include "support/problems.h"

namespace sbd::test {
namespace {

class DeterminantsTest : public testing::Test {
 protected:
  static Basis random_list(int orbitals, int strings) {
    const Basis product(scattered_strings(orbitals, orbitals / 2, strings, 1),
                        scattered_strings(orbitals, 2, strings, 2));
    return random_determinants(product, 0.5, orbitals);
  }

  /// "alpha beta" as a line of SBD.
  static std::string interleaved(const std::string& halves) {
    const std::size_t orbitals = halves.size() / 2;
    std::string line;
    for (std::size_t k = 0; k < orbitals; ++k) line += {halves[orbitals + 1 + k], halves[k]};
    return line;
  }

  static std::vector<Word> packed(const std::string& line, int bit_length) {
    std::vector<Word> words(ceil_div(std::ssize(line), bit_length));
    for (std::size_t p = 0; p < line.size(); ++p) {
      if (line[line.size() - 1 - p] == '1') words[p / bit_length] |= Word{1} << (p % bit_length);
    }
    return words;
  }

  static std::string bytes_of(const std::vector<Word>& words) {
    return {reinterpret_cast<const char*>(words.data()), words.size() * sizeof(Word)};
  }

  Basis read(const std::string& bytes, int orbitals, const std::string& name = "input.txt", int bit_length = 20) {
    const ScratchFile file(bytes, name);
    return io::read_determinants({&file.path(), 1}, orbitals, bit_length, remarks);
  }

  io::Remarks remarks;
};

TEST_F(DeterminantsTest, AlphaZeroIsOnTheRight) {
  EXPECT_EQ(texts_of(read("100101\n", 3)), std::vector<std::string>{"011 100"});
}

TEST_F(DeterminantsTest, RoundTripsTheUnionOfTextAndBinaryFiles) {
  for (const int orbitals : {6, 31, 32, 33, 64, 65, 128, 256}) {
    for (const int bit_length : {1, 20, 32, 63, 64}) {
      const std::vector<std::string> expected = texts_of(random_list(orbitals, 6));
      std::vector<std::string> lines = expected;
      std::shuffle(lines.begin(), lines.end(), std::mt19937(bit_length));
      std::string text;
      std::string binary;
      for (std::size_t k = 0; k < lines.size(); ++k) {
        if (k % 3 != 0) text += interleaved(lines[k]) + "\n";
        if (k % 3 != 1) binary += bytes_of(packed(interleaved(lines[k]), bit_length));
      }
      const std::array files{ScratchFile(""), ScratchFile(binary, "input.bin"), ScratchFile(text)};
      const std::array paths{files[0].path(), files[1].path(), files[2].path()};
      EXPECT_EQ(texts_of(io::read_determinants(paths, orbitals, bit_length, remarks)), expected)
          << orbitals << " " << bit_length;
    }
  }
}

TEST_F(DeterminantsTest, ReadsFilesOfManyBlocks) {
  const std::vector<std::string> expected = texts_of(random_list(40, 100));
  std::string text;
  for (const std::string& determinant : expected) text += interleaved(determinant) + "\n";
  EXPECT_EQ(texts_of(read(text, 40)), expected);
  EXPECT_TRUE(
      mentions(refusal([&] { read(text + std::string(80, '0'), 40); }),
               {"input.txt:" + std::to_string(expected.size() + 1) + ":", "0 alpha and 0 beta", "has 20 and 2"}));
}

TEST_F(DeterminantsTest, RefusesBadFiles) {
  EXPECT_TRUE(mentions(refusal([&] { read("0011\n011\n", 2); }), {"input.txt:2:", "width 3", "need 4"}));
  EXPECT_TRUE(mentions(refusal([&] { read("\n", 2); }), {"input.txt", "empty"}));
  const std::string two_words = bytes_of({Word{1} << 25, 3});
  EXPECT_TRUE(mentions(refusal([&] { read(two_words, 20, "input.bin", 20); }),
                       {"input.bin", "determinant 1", "bit_length 20"}));
  EXPECT_TRUE(mentions(refusal([&] { read(two_words, 30, "input.bin", 20); }), {"16 bytes", "24 bytes each"}));
  EXPECT_TRUE(mentions(refusal([&] { read(two_words, 20, "input.bin", 65); }), {"bit_length is 65"}));
}

TEST_F(DeterminantsTest, PackingAndSignsFollowTheirDefinitions) {
  for (const int orbitals : {6, 32, 33, 64, 65, 200}) {
    const Basis basis = random_list(orbitals, 6);
    const std::vector<std::string> texts = texts_of(basis);
    for (Index i = 0; i < basis.size(); ++i) {
      const auto alpha = basis.alpha()[basis[i].alpha];
      const auto beta = basis.beta()[basis[i].beta];
      std::vector<Word> determinant(words_for(2 * orbitals));
      io::interleave(alpha, beta, determinant);
      const io::WordPacking packing(2 * orbitals, 20);
      std::vector<Word> words(packing.words());
      packing.pack(determinant, words);
      EXPECT_EQ(words, packed(interleaved(texts[i]), 20));

      int sign = 1;
      for (int p = 0; p < orbitals; ++p) {
        for (int q = 0; q < p; ++q) sign *= is_occupied(alpha.data(), p) && is_occupied(beta.data(), q) ? -1 : 1;
      }
      EXPECT_EQ(io::interleaving_sign(alpha, beta), sign);
    }
  }
}

}  // namespace
}  // namespace sbd::test
