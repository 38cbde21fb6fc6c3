#include "core/threads.h"

#include <gtest/gtest.h>

#include <stdexcept>
#include <string>

namespace sbd::test {
namespace {

TEST(Threads, TheEarliestFailureLeavesAParallelLoop) {
  const auto work = [](Index i) {
    if (i % 100 == 37) throw std::runtime_error(std::to_string(i));
  };
  try {
    for_each_on_threads(1000, work, 4);
    FAIL() << "nothing was thrown";
  } catch (const std::runtime_error& error) {
    EXPECT_STREQ(error.what(), "37");
  }
}

}  // namespace
}  // namespace sbd::test
