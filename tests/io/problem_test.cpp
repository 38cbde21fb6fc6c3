#include <sstream>

#include "io/helpers.h"

namespace sbd::test {
namespace {

class ProblemTest : public testing::Test {
 protected:
  /// The electron counts of the selected basis, as "alpha,beta", or the refusal.
  std::string outcome(const io::Header& header) {
    remarks = {};
    std::string counts;
    const std::string message = refusal([&] {
      const Basis basis = io::select_basis(header, request, remarks);
      counts = std::to_string(basis.alpha().electrons()) + "," + std::to_string(basis.beta().electrons());
    });
    return counts.empty() ? message : counts;
  }

  io::BasisRequest request;
  io::Remarks remarks;
  const ScratchFile pairs{"0011\n0101\n", "pairs.txt"};
};

TEST_F(ProblemTest, FullCiTakesTheCountsOfTheHeaderOrTheRequest) {
  request.full_ci = true;
  EXPECT_EQ(io::select_basis({4, 3, 1}, request, remarks).size(), 6 * 4);
  EXPECT_EQ(outcome({4, 3, -1}), "1,2");
  EXPECT_EQ(outcome({4, 4, 4}), "4,0");
  EXPECT_EQ(outcome({4, 4, {}}), "2,2");
  for (const io::Header unusable :
       {io::Header{4, 0, 0}, {4, 3, 0}, {4, 3, {}}, {4, 10, 0}, {4, 2, 4}, {4, {}, {}}, {4, INT32_MAX, INT32_MAX}}) {
    request.electrons.reset();
    EXPECT_TRUE(mentions(outcome(unusable), {"NELEC", "--nelec"}));
    request.electrons = {2, 0};
    EXPECT_EQ(outcome(unusable), "2,0");
  }
  request.electrons = {5, 0};
  EXPECT_TRUE(mentions(outcome({4, 4, 0}), {"--nelec", "5 alpha", "4 orbitals"}));
}

TEST_F(ProblemTest, AnAlphaListAloneMustAgree) {
  request.alpha = pairs.path();
  EXPECT_EQ(outcome({4, 4, 0}), "2,2");
  EXPECT_EQ(outcome({4, {}, {}}), "2,2");
  EXPECT_TRUE(mentions(outcome({4, 3, 1}), {"pairs.txt", "NELEC=3 and MS2=1", "--bdetfile"}));
  EXPECT_TRUE(mentions(outcome({4, 4, 2}), {"MS2=2", "--bdetfile"}));
  EXPECT_TRUE(mentions(outcome({4, 6, 0}), {"2 alpha", "NELEC=6", "--nelec"}));
  EXPECT_TRUE(mentions(outcome({4, 0, 0}), {"NELEC=0", "--nelec"}));
  request.electrons = {2, 2};
  EXPECT_EQ(outcome({4, 3, 1}), "2,2");
  request.electrons = {2, 1};
  EXPECT_TRUE(mentions(outcome({4, 4, 0}), {"--nelec", "--bdetfile"}));
}

TEST_F(ProblemTest, BothSpinsDecideAndAHeaderThatDisagreesWarns) {
  const ScratchFile determinants("00000111\n");
  io::BasisRequest lists;
  lists.alpha = pairs.path();
  lists.beta = StringList::all(4, 1);
  io::BasisRequest list;
  list.determinant_files = {determinants.path()};
  for (const io::BasisRequest& each : {lists, list}) {
    request = each;
    EXPECT_EQ(outcome({4, 3, 1}), "2,1");
    EXPECT_TRUE(remarks.warnings.empty());
    EXPECT_EQ(outcome({4, 4, 0}), "2,1");
    EXPECT_TRUE(mentions(remarks.warnings.at(0), {"NELEC=4", "2 alpha and 1 beta"}));
    request.electrons = {2, 1};
    EXPECT_EQ(outcome({4, 4, 0}), "2,1");
    EXPECT_TRUE(remarks.warnings.empty());
    request.electrons = {2, 2};
    EXPECT_TRUE(mentions(outcome({4, 3, 1}), {"--nelec asks for 2 alpha and 2 beta"}));
  }
}

TEST_F(ProblemTest, SamplesAreFilteredByTheSettledCounts) {
  const ScratchFile shots("00010011\n00110011\n");
  request.samples = shots.path();
  EXPECT_EQ(outcome({4, 3, 1}), "2,1");
  request.electrons = {2, 2};
  EXPECT_EQ(outcome({4, 3, 1}), "2,2");
}

TEST_F(ProblemTest, NeedsExactlyOneSourceOfTheRightWidth) {
  EXPECT_TRUE(mentions(outcome({4, 4, 0}), {"one of", "--full_ci"}));
  request.beta = pairs.path();
  EXPECT_TRUE(mentions(outcome({4, 4, 0}), {"need alpha strings"}));
  request.alpha = StringList::all(5, 2);
  EXPECT_TRUE(mentions(outcome({4, 4, 0}), {"5 orbitals", "have 4"}));
  request.full_ci = true;
  EXPECT_TRUE(mentions(outcome({4, 4, 0}), {"one of", "not 2"}));
}

TEST_F(ProblemTest, RefusesTooLargeAFullCiFromTheHeaderAlone) {
  request.full_ci = true;
  const ScratchFile file("&FCI NORB=26,NELEC=26,MS2=0 /\nnever parsed\n");
  EXPECT_THROW(io::read_problem(file.path(), request, remarks), MemoryError);
}

TEST_F(ProblemTest, TheExamplesReadTheSameWhenSavedAgain) {
  const auto variants = [](const std::filesystem::path& path) {
    std::ostringstream text;
    text << std::ifstream(path).rdbuf();
    return saved_again(text.str());
  };
  const std::filesystem::path examples = SBD_EXAMPLES;
  request.alpha = examples / "h2o.txt";
  const io::Problem clean = io::read_problem(examples / "h2o.fcidump", request, remarks);
  const auto strings = variants(examples / "h2o.txt");
  for (const auto& [name, bytes] : variants(examples / "h2o.fcidump")) {
    const ScratchFile list(strings.at(name));
    request.alpha = list.path();
    const io::Problem problem = io::read_problem(ScratchFile(bytes).path(), request, remarks);
    EXPECT_EQ(numbers_of(problem.integrals), numbers_of(clean.integrals)) << name;
    EXPECT_EQ(problem.basis.alpha(), clean.basis.alpha()) << name;
  }
}

}  // namespace
}  // namespace sbd::test
