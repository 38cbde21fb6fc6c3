// A reader may accept its input or throw InputError. Anything else, and any report of a sanitizer, is a fault.
#pragma once

#include <cstdint>
#include <cstdlib>
#include <string_view>

#include "io/scratch_file.h"
#include "sbd/core/error.h"
#include "sbd/io/remarks.h"

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer chooses the name.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size);

namespace sbd::test {

inline void require(bool condition) {
  if (!condition) std::abort();
}

/// Calls read(path, first byte, second byte, remarks), where the file holds the bytes after those two. They choose the
/// options; an odd second byte also makes the extension .bin.
template <class Reader>
int fuzz(const std::uint8_t* data, std::size_t size, const Reader& read) {
  if (size < 2) return 0;
  const ScratchFile file({reinterpret_cast<const char*>(data) + 2, size - 2},
                         data[1] % 2 == 1 ? "input.bin" : "input.txt");
  try {
    io::Remarks remarks;
    read(file.path(), data[0], data[1] / 2, remarks);
  } catch (const InputError& error) {
    require(std::string_view(error.what()).starts_with(file.path().native()));
  }
  return 0;
}

}  // namespace sbd::test
