#include "sbd/io/strings.h"

#include "fuzz/fuzz.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace sbd;
  return test::fuzz(
      data, size, [](const std::filesystem::path& path, int last_orbital, int /*unused*/, io::Remarks& remarks) {
        const StringList strings = io::read_strings(path, last_orbital + 1, remarks);
        std::string text;
        for (Index i = 0; i < strings.size(); ++i) text += to_text(strings[i], strings.orbitals()) + "\n";
        test::require(io::read_strings(test::ScratchFile(text).path(), strings.orbitals(), remarks) == strings);
      });
}
