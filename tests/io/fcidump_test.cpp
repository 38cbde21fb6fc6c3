#include <algorithm>

#include "io/fcidump_writer.h"
#include "io/helpers.h"
#include "support/problems.h"

namespace sbd::test {
namespace {

constexpr std::array spin_forms = {SpinForm::restricted,       SpinForm::molpro_blocks,   SpinForm::unflagged_blocks,
                                   SpinForm::psi4_interleaved, SpinForm::sbd_interleaved, SpinForm::beta_above_norb};

class FcidumpTest : public testing::Test {
 protected:
  io::Fcidump open(const std::string& text) {
    remarks = {};
    return {ScratchFile(text).path(), remarks};
  }
  std::vector<double> read(const std::string& text) { return numbers_of(open(text).integrals()); }
  std::string error(const std::string& text) {
    return refusal([&] { open(text); });
  }
  [[nodiscard]] std::string warning() const {
    return remarks.warnings.size() == 1 ? remarks.warnings[0] : "not one warning";
  }

  static Integrals integrals_for(SpinForm form, int orbitals, int seed = 1, int irreps = 1) {
    const Orbitals kind = form == SpinForm::restricted ? Orbitals::restricted : Orbitals::unrestricted;
    return random_integrals({orbitals, seed, Character::unstructured, kind, irreps});
  }

  io::Remarks remarks;
  const std::string header = "&FCI NORB=2,NELEC=2,MS2=0 /\n";
  const std::string two_electron = "0.75 1 1 1 1\n0.125 2 1 2 1\n0.5 2 2 1 1\n0.625 2 2 2 2\n";
  const std::string one_electron = "-1.25 1 1 0 0\n0.0625 2 1 0 0\n-0.5 2 2 0 0\n";
  const std::string body = two_electron + one_electron + "1.5 0 0 0 0\n";

  /// The constant, h over the pairs 11, 21 and 22, and the matrix (pq|rs) over those pairs.
  const std::vector<double> numbers = {1.5, -1.25, 0.0625, -0.5, 0.75, 0, 0.5, 0, 0.125, 0, 0.5, 0, 0.625};
};

TEST_F(FcidumpTest, RoundTripsEveryLayoutAndListing) {
  for (const SpinForm form : spin_forms) {
    for (const Images images : {Images::canonical, Images::random, Images::all}) {
      for (int seed = 1; seed <= 6; ++seed) {
        SCOPED_TRACE(testing::Message() << "form " << int(form) << ", images " << int(images) << ", seed " << seed);
        const Integrals integrals = integrals_for(form, seed, seed, seed > 4 ? 2 : 1);
        EXPECT_EQ(read(fcidump_text(integrals, form, images, seed)), numbers_of(integrals));
        EXPECT_TRUE(remarks.warnings.empty());
      }
    }
  }
}

TEST_F(FcidumpTest, ReadsFilesOfManyBlocksHoweverTheyAreSaved) {
  const Integrals integrals = integrals_for(SpinForm::molpro_blocks, 14);
  const std::string text = fcidump_text(integrals, SpinForm::molpro_blocks);
  ASSERT_GT(text.size(), 500'000);
  for (const auto& [name, bytes] : saved_again(text)) EXPECT_EQ(read(bytes), numbers_of(integrals)) << name;
}

TEST_F(FcidumpTest, NamesTheFirstBadLineOfManyBlocks) {
  const std::string text = fcidump_text(integrals_for(SpinForm::restricted, 16), SpinForm::restricted);
  const std::string lines = text.substr(text.find("&END\n") + 5);
  const std::string place = "input.txt:" + std::to_string(std::ranges::count(text, '\n') + 1) + ":";
  const std::string damaged = text + "first 1 1 1 1\n" + lines + "second 1 1 1 1\n";
  for (const char* line_break : {"\n", "\r\n", "\r"}) {
    EXPECT_TRUE(mentions(error(replace_all(damaged, "\n", line_break)), {place, "'first' is not a number"}));
  }
}

TEST_F(FcidumpTest, ReadsAnyNamelist) {
  for (const char* namelist : {
           "&FCI NORB=2,NELEC=2,MS2=0,ORBSYM=1,1,ISYM=1,&END\n",
           "$fci norb = 2 nelec = 2 ms2 = 0 $end\n",
           "&FCI\nNORB=\n2,\nNELEC\n=+2,\nMS2=0,\nUHF=.FALSE.,IUHF=0,TREL=F\n/\n",
           "! title\n # more\n &Fci NORB=1*2, ! comment / &END\n NELEC=2,MS2=0,ORBSYM=2*1,SYMLZ=2*0/ ! done\n",
           "&FCI NORB=2,NELEC=2,MS2=0,PNTGRP='C2v / NORB=9',FOCK=-0.5,\n 1.5D-1,ORBSYM(1)=0,77,5,ISYM=9\n &\n",
       }) {
    EXPECT_EQ(read(namelist + body), numbers) << namelist;
    const io::Header found = open(namelist + body).header();
    EXPECT_EQ(std::tie(found.orbitals, found.electrons, found.twice_spin), std::tuple(2, 2, 0)) << namelist;
  }
}

TEST_F(FcidumpTest, ReadsAnySpellingOfTheBody) {
  const std::string spelled =
      "7.5D-01 1 1 1 1 ! comment\n+.125 1 2 1 2\n# comment\n5.0d-1,1,1,2,2\n,,,,\n\t62.5-002\t2\t2\t2\t2\n"
      "0.5 2 2 1 1\n1.0E-400 2 1 1 1\n-0.125+001 1 1 0 0\n6.25Q-2 1 2 0 0\n-.5 02 2 0 0\n-9.9 1 0 0 0\n1.5e+0 0 0 0 "
      "0\n3. 2 0 0 0";
  EXPECT_EQ(read(header + spelled), numbers);
  EXPECT_TRUE(remarks.warnings.empty());
}

TEST_F(FcidumpTest, TakesTheLastOfRepeatedLines) {
  EXPECT_EQ(read(header + body + body + body), numbers);
  EXPECT_TRUE(remarks.warnings.empty());
  EXPECT_EQ(read(header + "9.0 2 1 2 1\n" + body), numbers);
  EXPECT_TRUE(mentions(warning(), {"input.txt:4:", "replaces", "line 2"}));
  EXPECT_EQ(read(header + "9.0 0 0 0 0\n" + body), numbers);
  EXPECT_TRUE(mentions(warning(), {"input.txt:10:", "constant 1.5 replaces the 9"}));
}

TEST_F(FcidumpTest, WarnsOfAMissingConstant) {
  for (const char* separator : {"", "0.0 0 0 0 0\n"}) {
    EXPECT_EQ(open(header + two_electron + separator + one_electron).integrals().constant(), 0);
    EXPECT_TRUE(mentions(warning(), {"constant"}));
  }
}

TEST_F(FcidumpTest, RefusesBadHeaders) {
  EXPECT_TRUE(mentions(error(""), {"input.txt", "empty"}));
  EXPECT_TRUE(mentions(error(body), {"input.txt:1:", "&FCI"}));
  EXPECT_TRUE(mentions(error("&FCI NORB=2\n" + body), {"no end"}));
  EXPECT_TRUE(mentions(error("&FCI NELEC=2 /\n" + body), {"no NORB"}));
  EXPECT_TRUE(mentions(error("&FCI NORB=2 / " + body), {"input.txt:1:", "follows the end"}));
  EXPECT_TRUE(mentions(error("&FCI NORB=2\nNELEC=two /\n" + body), {"input.txt:2:", "NELEC", "TWO"}));
  EXPECT_TRUE(mentions(error("&FCI NORB=2,SYMLZ=2000000000*1 /\n" + body), {"SYMLZ"}));
  EXPECT_TRUE(mentions(error("&FCI NORB=3,UHF=T /\n" + body), {"spin orbitals", "odd"}));
  for (const std::string norb : {"0", "-2", "257", "1000000", "99999999999", "2.5", "2,3"}) {
    EXPECT_TRUE(mentions(error("&FCI NORB=" + norb + " /\n" + body), {"input.txt:1:", "NORB", norb}));
  }
}

TEST_F(FcidumpTest, RefusesBadLines) {
  for (const auto& [line, cause] :
       std::map<std::string, std::string>{{"NaN 1 1 1 1", "finite"},
                                          {"-Infinity 1 1 1 1", "finite"},
                                          {"1D999 1 1 1 1", "finite"},
                                          {"******** 1 1 1 1", "not a number"},
                                          {"0.5 1 1 1", "fewer fields"},
                                          {"0,5 1 1 1 1", "decimal comma"},
                                          {"0.5 3 3 1 1", "3 is above NORB=2"},
                                          {"0.5 1 1 1 99999999999", "above NORB=2"},
                                          {"0.5 1 -1 1 1", "'-1' is not an orbital"},
                                          {"0.5 0 0 1 1", "count from 1"},
                                          {"0.5 1 1 1 0", "count from 1"},
                                          {"(0.5, 0.1) 1 1 1 1", "complex"},
                                          {"0.5 0.1 1 1 1 1", "complex"},
                                          {std::string(2'000'000, '1'), "longer than the limit"}}) {
    EXPECT_TRUE(mentions(error(header + line + "\n" + body), {"input.txt:2:", cause}));
  }
  EXPECT_TRUE(mentions(error("&FCI NORB=2,TREL=.TRUE. /\n" + body), {"TREL", "complex"}));
}

TEST_F(FcidumpTest, RefusesANorbThatIsTooSmall) {
  const std::string text = fcidump_text(integrals_for(SpinForm::restricted, 4), SpinForm::restricted);
  for (const std::string norb : {"NORB=1", "NORB=2", "NORB=3"}) {
    EXPECT_TRUE(mentions(error(replace_all(text, "NORB=4", norb)), {"above " + norb}));
  }
}

TEST_F(FcidumpTest, RefusesAnAmbiguousSpinLayout) {
  EXPECT_TRUE(mentions(error(header + "1 1 1 4 4\n1 1 1 0 0\n2 2 2 0 0\n3 3 3 0 0\n4 4 4 0 0\n0 0 0 0 0\n"),
                       {"interleaved", "beta above"}));
}

TEST_F(FcidumpTest, RefusesFourFoldSymmetry) {
  EXPECT_TRUE(mentions(error(header + "0.25 2 1 1 2\n" + body), {"input.txt:4:", "line 2", "4-fold"}));
  EXPECT_TRUE(mentions(error(header + "0.125 1 2 1 2\n" + body), {"lacks (ji|kl)", "4-fold"}));
  const std::string lz_header = "&FCI NORB=2,SYMLZ=-1,1 /\n";
  EXPECT_TRUE(
      mentions(error(lz_header + replace_all(body, "2 1 2 1", "2 1 1 2")), {"input.txt:3:", "SYMLZ", "4-fold"}));
  EXPECT_EQ(read(lz_header + body), numbers);  // (21|21) changes Lz, so these orbitals are real.
}

TEST_F(FcidumpTest, RefusesIntegralsThatAreNotHermitian) {
  EXPECT_TRUE(mentions(error(header + "0.07 1 2 0 0\n" + body), {"line 2", "Hermitian"}));
  EXPECT_TRUE(mentions(error(header + "0.4 1 1 2 2\n" + body), {"line 2", "Hermitian"}));
  EXPECT_EQ(read(header + "0.500001 1 1 2 2\n" + body), numbers);
}

TEST_F(FcidumpTest, NeverReadsACutFileSilently) {
  for (const SpinForm form : spin_forms) {
    const std::string text = fcidump_text(integrals_for(form, 2), form);
    const std::size_t constant_line = text.rfind('\n', text.size() - 2) + 1;
    for (std::size_t size = 0; size < text.size() - 1; ++size) {
      // All integrals are there, so this is a file without a constant.
      const bool whole = size == constant_line || size + 1 == constant_line;
      const std::string message = error(text.substr(0, size));
      EXPECT_EQ(message == "accepted", whole) << "form " << int(form) << ", " << size << " bytes: " << message;
      EXPECT_TRUE(!whole || mentions(warning(), {"cut off"}));
    }
  }
}

TEST_F(FcidumpTest, RefusesACutWithinTheLastIndex) {
  const std::string text = "&FCI NORB=12 /\n1.5 0 0 0 0\n-1 12 12 0 0\n0.5 12 12 12 12\n0.1 12 12 11 11";
  EXPECT_EQ(error(text), "accepted");
  EXPECT_TRUE(mentions(error(text.substr(0, text.size() - 1)), {"input.txt:5:", "cut off"}));
}

TEST_F(FcidumpTest, ChecksTheLargestSystemsWithoutAllocatingThem) {
  const std::string lines = "0.5 512 512 511 511\n-1 511 511 0 0\n-1 512 512 0 0\n0 0 0 0 0\n";
  EXPECT_EQ(open("&FCI NORB=512,UHF=T /\n" + lines).header().orbitals, 256);
  EXPECT_TRUE(mentions(error("&FCI NORB=256 /\n0.5 256 256 256 256\n"), {"before its one-electron"}));
}

TEST_F(FcidumpTest, RefusesFilesThatCannotBeDecoded) {
  for (std::string packed : {gzip(header + body), xz(header + body)}) {
    EXPECT_TRUE(mentions(error(packed.substr(0, packed.size() - 3)), {"input.txt", "data is cut off"}));
    packed[packed.size() - 6] ^= 1;
    EXPECT_TRUE(mentions(error(packed), {"input.txt", "data is damaged"}));
  }
  EXPECT_TRUE(mentions(error(std::string("PK\3\4\0\0", 6)), {"binary data"}));
  EXPECT_TRUE(mentions(error("\xFF\xFE&"), {"UTF-16"}));
  EXPECT_TRUE(mentions(refusal([&] { io::Fcidump("no-such-file", remarks); }), {"no-such-file", "cannot open"}));
  EXPECT_TRUE(mentions(refusal([&] { io::Fcidump(".", remarks); }), {"directory"}));
}

}  // namespace
}  // namespace sbd::test
