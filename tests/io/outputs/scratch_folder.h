#pragma once

#include <gtest/gtest.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <string>

namespace sbd::test {

/// Gives each test an empty folder.
class InScratchFolder : public testing::Test {
 protected:
  void SetUp() override { ASSERT_NE(mkdtemp(folder_.data()), nullptr); }
  void TearDown() override { std::filesystem::remove_all(folder_); }

  [[nodiscard]] std::string path(const std::string& name) const { return folder_ + "/" + name; }
  [[nodiscard]] auto file_count() const { return std::distance(std::filesystem::directory_iterator(folder_), {}); }

  [[nodiscard]] std::string contents(const std::string& name) const {
    std::ifstream file(path(name));
    return {std::istreambuf_iterator(file), {}};
  }
  void put(const std::string& name, const std::string& bytes) const { std::ofstream(path(name)) << bytes; }

 private:
  std::string folder_ = testing::TempDir() + "sbd-XXXXXX";
};

}  // namespace sbd::test
