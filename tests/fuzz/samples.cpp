#include "sbd/io/samples.h"

#include "fuzz/fuzz.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace sbd;
  return test::fuzz(data, size,
                    [](const std::filesystem::path& path, int last_orbital, int choice, io::Remarks& remarks) {
                      const io::Electrons electrons{1, 1 - choice % 2};
                      const io::SampleOptions options{static_cast<io::SampleBasis>(choice / 2 % 3), choice / 6};
                      const Basis basis = io::read_samples(path, last_orbital + 1, electrons, options, remarks);
                      test::require(io::Electrons{basis.alpha().electrons(), basis.beta().electrons()} == electrons);
                      test::require(options.max_strings == 0 || basis.alpha().size() <= options.max_strings);
                    });
}
