#include "sbd/io/determinants.h"

#include "fuzz/fuzz.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace sbd;
  return test::fuzz(
      data, size, [](const std::filesystem::path& path, int last_orbital, int choice, io::Remarks& remarks) {
        const Basis basis = io::read_determinants({&path, 1}, last_orbital + 1, choice % word_bits + 1, remarks);
        test::require(basis.size() >= basis.alpha().size() && !basis.is_product());
      });
}
