#pragma once

#include <string>
#include <vector>

namespace sbd::io {

/// What a reader has to tell the user. Readers append whole messages; the caller decides how to show them.
struct Remarks {
  std::vector<std::string> warnings;  ///< The input may not be what the user meant.
  std::vector<std::string> notes;     ///< What was made of the input, such as the number of shots dropped.
};

}  // namespace sbd::io
