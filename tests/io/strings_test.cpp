#include "sbd/io/strings.h"

#include <algorithm>
#include <random>

#include "io/helpers.h"
#include "support/problems.h"

namespace sbd::test {
namespace {

class StringsTest : public testing::Test {
 protected:
  StringList read(const std::string& bytes, int orbitals = 6, const std::string& name = "input.txt") {
    return io::read_strings(ScratchFile(bytes, name).path(), orbitals, remarks);
  }
  std::string error(const std::string& bytes, const std::string& name = "input.txt") {
    return refusal([&] { read(bytes, 6, name); });
  }

  io::Remarks remarks;
};

TEST_F(StringsTest, RoundTripsTextAndBinaryAcrossWordBoundaries) {
  for (const int orbitals : {7, 8, 9, 31, 32, 33, 53, 63, 64, 65, 128, 255, 256}) {
    const StringList strings = scattered_strings(orbitals, orbitals / 2, 20, orbitals);
    std::vector<std::string> lines = texts_of(strings);
    lines.push_back(lines.front());
    std::shuffle(lines.begin(), lines.end(), std::mt19937(orbitals));
    std::string text;
    std::string binary;
    for (const std::string& line : lines) {
      text += line + "\n";
      const std::string padded = std::string(round_up(orbitals, 8) - orbitals, '0') + line;
      for (std::size_t k = 0; k < padded.size(); k += 8) {
        binary += static_cast<char>(std::stoi(padded.substr(k, 8), nullptr, 2));
      }
    }
    for (const auto& [name, bytes] : saved_again(text)) {
      EXPECT_EQ(read(bytes, orbitals, "any.dat"), strings) << orbitals << name;
    }
    EXPECT_EQ(read(binary, orbitals, "input.BIN"), strings) << orbitals;
  }
}

TEST_F(StringsTest, ReadsListsAsPeopleSaveThem) {
  for (const char* text : {
           "# comment\n  000011  # HF\n\n! comment\n100001\n",
           "bitstring\n000011\n100001\n",
           "Run 7, 2 electrons\n\nstring;count\n000011;12\n;\n100001;100000\n",
           ",alpha,weight\n0,000011,0.9\n1,100001,1e-3\n",
           "     12 000011\n 110000 100001\n",
           "\"000011\"\n'100001'\n",
           "=\"000011\"\t5\n'100001\t7\n",
           "[\n '000011',\n '100001'\n]\n",
           "000011 reference\n100001\n",
       }) {
    EXPECT_EQ(texts_of(read(text)), (std::vector<std::string>{"000011", "100001"})) << text;
  }
  EXPECT_TRUE(mentions(remarks.notes.at(0), {"input.txt:1:", "heading 'bitstring'"}));
}

TEST_F(StringsTest, RefusesBadText) {
  EXPECT_TRUE(mentions(error("100001\n\n11\n"), {"input.txt:3:", "width 2", "6 orbitals", "leading zeros"}));
  EXPECT_TRUE(mentions(error("string,count\n11,5\n100001,2\n"), {"input.txt:2:", "leading zeros"}));
  EXPECT_TRUE(mentions(error("100001,2\n11,100001\n"), {"input.txt:2:", "leading zeros"}));
  EXPECT_TRUE(mentions(error("reference,11\nsingle,100001\n"), {"input.txt:1:", "leading zeros"}));
  EXPECT_TRUE(mentions(error("1.00E+05\n"), {"input.txt:1:", "spreadsheet"}));
  EXPECT_TRUE(mentions(error("000011000011\n"), {"width 12", "--samples"}));
  EXPECT_TRUE(mentions(error("000011\n000111\n"), {"input.txt:2:", "000111 has 3 electrons", "has 2"}));
  EXPECT_TRUE(mentions(error("000011 000101\n"), {"input.txt:1:", "one bitstring per line"}));
  EXPECT_TRUE(mentions(error("000011\ntotal\n"), {"input.txt:2:", "'total' is not a bitstring"}));
  EXPECT_TRUE(mentions(error("000011\n\x1B[2J\n"), {"\\x1B"}));
  for (const char* slip : {"O00011\n000101\n", "000021\n000101\n", "0000l1 reference\n000101\n"}) {
    EXPECT_TRUE(mentions(error(slip), {"input.txt:1:", "not a bitstring"}));
  }
  for (const char* nothing : {"", "\n \n", "# comment\nheading\n"}) {
    EXPECT_TRUE(mentions(error(nothing), {"input.txt", "empty"}));
  }
}

TEST_F(StringsTest, RefusesBadBinaryFiles) {
  EXPECT_TRUE(mentions(error("\x03\x41", "input.bin"), {"input.bin", "string 2", "beyond the 6 orbitals"}));
  EXPECT_TRUE(mentions(error("\x03\x07", "input.bin"), {"input.bin", "string 2", "3 electrons"}));
  EXPECT_TRUE(mentions(error("", "input.bin"), {"input.bin", "empty"}));
  EXPECT_TRUE(mentions(refusal([&] { read("\x01\x01\x01", 9, "input.bin"); }), {"3 bytes", "2 bytes each"}));
}

}  // namespace
}  // namespace sbd::test
