#include "sbd/io/output_file.h"

#include "sbd/core/error.h"
#include "sbd/io/file_series.h"
#include "sbd/io/prefect_files.h"
#include "scratch_folder.h"

namespace sbd::test {
namespace {

using OutputFiles = InScratchFolder;

TEST_F(OutputFiles, ReplaceTheEarlierFileOnlyOnCommit) {
  put("a", "earlier");
  {
    io::OutputFile abandoned(path("a"));
    abandoned.write_text("later");
    abandoned.close();
  }
  EXPECT_EQ(contents("a"), "earlier");
  io::write_text_file(path("a"), "later");
  EXPECT_EQ(contents("a"), "later");
  EXPECT_EQ(file_count(), 1);
}

TEST_F(OutputFiles, FollowLinks) {
  put("real", "earlier");
  std::filesystem::create_symlink("real", path("link"));
  io::write_text_file(path("link"), "later");
  EXPECT_EQ(contents("real"), "later");
}

TEST_F(OutputFiles, RefuseALoopOfLinks) {
  std::filesystem::create_symlink("loop", path("loop"));
  EXPECT_THROW(io::check_writable(path("loop")), InputError);
}

TEST_F(OutputFiles, AreCheckedWithoutATrace) {
  io::check_writable(path("a"));
  EXPECT_THROW(io::check_writable(path("missing/a")), InputError);
  EXPECT_THROW(io::check_writable(path("")), InputError);
  EXPECT_EQ(file_count(), 0);
}

TEST_F(OutputFiles, OfASeriesAppearTogether) {
  io::SeriesWriter series({path("s"), ".txt"});
  series.add_file().write_text("first");
  series.add_file().write_text("second");
  EXPECT_FALSE(std::filesystem::exists(path("s000000.txt")));
  series.commit();
  EXPECT_EQ(contents("s000000.txt") + contents("s000001.txt"), "firstsecond");
}

TEST_F(OutputFiles, ForPrefectPadStringsAtTheLowEnd) {
  const std::vector<Word> orbitals_0_and_65{1, 2};
  io::write_prefect_carryover(path("carryover.bin"), orbitals_0_and_65, 66);
  EXPECT_EQ(contents("carryover.bin"), '\x80' + std::string(7, '\0') + '\x40');
}

}  // namespace
}  // namespace sbd::test
