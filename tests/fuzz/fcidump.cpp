#include "sbd/io/fcidump.h"

#include "fuzz/fuzz.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace sbd;
  return test::fuzz(data, size,
                    [](const std::filesystem::path& path, int /*unused*/, int /*unused*/, io::Remarks& remarks) {
                      const io::Fcidump file(path, remarks);
                      const int orbitals = file.header().orbitals;
                      test::require(orbitals >= 1 && orbitals <= max_orbitals);
                      if (orbitals <= 20) test::require(file.integrals().orbitals() == orbitals);
                    });
}
