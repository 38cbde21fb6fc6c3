#include "io/helpers.h"
#include "support/problems.h"

namespace sbd::test {
namespace {

class SamplesTest : public testing::Test {
 protected:
  using Texts = std::vector<std::string>;

  Basis read(const std::string& text, io::SampleOptions options = {}, io::Electrons electrons = {1, 1},
             int orbitals = 4) {
    return io::read_samples(ScratchFile(text).path(), orbitals, electrons, options, remarks);
  }
  std::string error(const std::string& text) {
    return refusal([&] { read(text); });
  }

  io::Remarks remarks;

  /// The valid shots give alpha 0001 2 times, 0010 3 times; beta 0001 2 times, 1000 3 times.
  const std::string counts = "{\n \"00010001\": 2,\n \"10000010\": 3,\n \"00110001\": 4,\n \"01000100\": 0\n}\n";
};

TEST_F(SamplesTest, MergesTheHalvesAndSaysWhatItDropped) {
  const Basis basis = read(counts);
  EXPECT_EQ(texts_of(basis.alpha()), (Texts{"0001", "0010", "1000"}));
  EXPECT_EQ(basis.beta(), basis.alpha());
  EXPECT_TRUE(mentions(remarks.notes.at(0), {"kept 5 of 9", "dropped 4"}));
}

TEST_F(SamplesTest, KeepsTheHalvesApartOnRequestOrForUnequalCounts) {
  EXPECT_EQ(texts_of(read(counts, {io::SampleBasis::separate})),
            (Texts{"0001 0001", "0001 1000", "0010 0001", "0010 1000"}));
  EXPECT_EQ(texts_of(read(counts, {}, {1, 2})), Texts{"0001 0011"});
  EXPECT_EQ(texts_of(read(counts, {io::SampleBasis::determinants})), (Texts{"0001 0001", "0010 1000"}));
}

TEST_F(SamplesTest, KeepsTheMostFrequentWithTiesToTheSmaller) {
  EXPECT_EQ(texts_of(read(counts, {io::SampleBasis::merged, 1}).alpha()), Texts{"0001"});
  EXPECT_EQ(texts_of(read(counts, {io::SampleBasis::merged, 2}).alpha()), (Texts{"0001", "0010"}));
  EXPECT_EQ(read(counts, {io::SampleBasis::merged, 99}).alpha().size(), 3);
  EXPECT_EQ(texts_of(read(counts, {io::SampleBasis::separate, 1})), Texts{"0010 1000"});
}

TEST_F(SamplesTest, ReadsCountsInEveryForm) {
  std::map<std::string, std::string> forms = saved_again(counts);
  for (const char* text : {
           "{'0001 0001': 0.4, '1000 0010': 0.6}",
           R"(["10000010", "00010001", "10000010"])",
           "10000010\n00010001\n10000010\n",
           "bitstring,count,probability\n00010001,2,0.4\n10000010,3,0.6\n",
           "00010001: 2\n10000010: 3\n",
           "      3 10000010\n      2 00010001\n",
           "1000 0010\n0001 0001\n10000010\n",
           "shot count\n0001 0001 2\n1000 0010 11\n",
           "     11 1000 0010\n      2 0001 0001\n",
           "00 01 0001,2\n10 00 0010,3\n",
           R"({"0x11": 2, "0x82": 3})",
           "0x82\n0x11\n0x82\n",
           R"({"0b10001": 2, "0b10000010": 3})",
           R"({"10001": 2, "10000010": 3, "0": 1})",
           R"({"00010001": 0.4, "10000010": 0.61, "00010010": -0.01})",
           "00010001 0.4\n10000010 0.61\n00010010 -1e-2\n",
           "# job 'a' {\n\n! b\r{\"00010001\": 2, # c\n\"10000010\": 3}\n# end",
           "// job\n[\"10000010\"]",
           ",shot\n0,10000010\n1,10000010\n2,00010001\n",
       }) {
    forms[text] = text;
  }
  for (const auto& [name, bytes] : forms) {
    EXPECT_EQ(texts_of(read(bytes, {io::SampleBasis::determinants, 1})), Texts{"0010 1000"}) << name;
  }
}

TEST_F(SamplesTest, ReadsHexadecimalShotsThatLookLikeWordsOrSpanThem) {
  EXPECT_EQ(texts_of(read("0xfe\n", {}, {3, 4})), Texts{"1110 1111"});
  EXPECT_EQ(texts_of(read(R"({"0x20000000000000001": 1})", {io::SampleBasis::separate}, {1, 1}, 33)),
            Texts{std::string(32, '0') + "1 1" + std::string(32, '0')});
}

TEST_F(SamplesTest, LeavesOutNegativeQuasiProbabilities) {
  EXPECT_EQ(texts_of(read(R"({"00010001": 1.25, "00100010": -0.25})")), Texts{"0001 0001"});
  EXPECT_TRUE(mentions(remarks.notes.at(1), {"left out 1", "negative"}));
}

TEST_F(SamplesTest, WarnsWithTheLikelyCauseIfMostShotsAreDropped) {
  const auto warning = [&](const std::string& dropped) {
    remarks = {};
    EXPECT_EQ(texts_of(read("00010011 10\n" + dropped, {}, {2, 1})), Texts{"0011 0001"});
    return remarks.warnings.empty() ? "none" : remarks.warnings.front();
  };
  EXPECT_EQ(warning("00110011 9\n"), "none");
  EXPECT_TRUE(mentions(warning("00110011 90\n"), {"only 10%", "--nelec 2,2"}));
  EXPECT_TRUE(mentions(warning("00110001 80\n00000001 10\n"), {"swapped"}));
  EXPECT_TRUE(mentions(warning("00000111 60\n00001101 25\n00000001 5\n"), {"interleaved"}));
  EXPECT_TRUE(mentions(warning("00110011 9\n00010111 9\n00000011 9\n00010001 9\n"), {"noise"}));
}

TEST_F(SamplesTest, RefusesAnInterleavedListWhateverItsElectrons) {
  EXPECT_TRUE(mentions(error("00000011\n00010010\n00100001\n"), {"interleaved", "--detfiles"}));
  EXPECT_TRUE(mentions(error("00000111\n00010011\n"), {"interleaved", "2 alpha and 1 beta"}));
}

TEST_F(SamplesTest, RoundTripsAcrossWordBoundaries) {
  for (const int orbitals : {31, 32, 33, 63, 64, 65, 128, 256}) {
    const Basis product(scattered_strings(orbitals, 9, 8, 1), scattered_strings(orbitals, 7, 8, 2));
    const Texts expected = texts_of(random_determinants(product, 0.5, orbitals));
    std::string text;
    std::string json = "{";
    for (const std::string& halves : expected) {
      const std::string shot = halves.substr(orbitals + 1) + halves.substr(0, orbitals);
      text += shot + "\n";
      json += "\"" + shot + "\":1,";
    }
    json.back() = '}';
    for (const std::string& form : {text, json}) {
      EXPECT_EQ(texts_of(read(form, {io::SampleBasis::determinants}, {9, 7}, orbitals)), expected) << orbitals;
    }
  }
}

TEST_F(SamplesTest, RefusesBadFiles) {
  EXPECT_TRUE(mentions(error("{}"), {"input.txt", "empty"}));
  EXPECT_TRUE(mentions(error("00110011\n"), {"none of the 1 shots", "1 alpha", "--nelec 2,2"}));
  EXPECT_TRUE(mentions(error("{\n\"0001\": 1}"), {"input.txt:2:", "width 4", "need 8"}));
  EXPECT_TRUE(mentions(error(R"({"0x1g": 1})"), {"'0x1g' is not a hexadecimal"}));
  EXPECT_TRUE(mentions(error(R"({"0x111": 1})"), {"'0x111'", "more than the 8 bits"}));
  EXPECT_TRUE(mentions(error(R"({"17": 1})"), {"decimal keys"}));
  EXPECT_TRUE(mentions(error(R"({"00010001": 1, "1000001": 1})"), {"fewer than 8 bits"}));
  EXPECT_TRUE(mentions(error("10001\n"), {"width 5", "spreadsheet"}));
  EXPECT_TRUE(mentions(error("10000010 4\n1000001 1\n"), {"input.txt:2:", "leading zeros"}));
  EXPECT_TRUE(mentions(error("0001 0001 1000\n"), {"count cannot be told"}));
  EXPECT_TRUE(mentions(error("# a\ncounts = " + counts), {"input.txt:2:", "JSON counts begin after other text"}));
  EXPECT_TRUE(mentions(error("# a\n{\"0001\": 1}"), {"input.txt:2:", "width 4"}));
  EXPECT_TRUE(mentions(error(R"({"00010001": -1})"), {"negative"}));
  EXPECT_TRUE(mentions(error(R"([{"00010001": 1}])"), {"found an object"}));
  EXPECT_TRUE(mentions(error(R"({"00010001": "1"})"), {"found a string"}));
  EXPECT_TRUE(mentions(error(counts.substr(0, 25)), {"input.txt:3:", "cut off"}));
  EXPECT_TRUE(mentions(error("[\"" + std::string(2'000'000, '0')), {"longer than the limit"}));
  EXPECT_TRUE(mentions(error("00010001,NaN\n"), {"input.txt:1:", "count 'NaN'"}));
  EXPECT_TRUE(mentions(error("7,00010001\n0,00010010\n"), {"counts or row labels"}));
  for (const char* line : {"00010001;0,25", "00010001,\"1,250\"", "00010001,1 250", "00010001\t1'250"}) {
    EXPECT_TRUE(mentions(error(line), {"input.txt:1:", "ambiguous"}));
  }
}

}  // namespace
}  // namespace sbd::test
