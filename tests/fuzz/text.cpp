// Decompression, decoding and the cutting into lines. The lines must not depend on where the chunks end.
#include <vector>

#include "fuzz/fuzz.h"
#include "io/text/text_file.h"

namespace {

using namespace sbd;

class ChunkedStream final : public io::TextStream {
 public:
  ChunkedStream(std::string name, std::string_view text, std::size_t chunk)
      : TextStream(std::move(name)), text_(text), chunk_(chunk) {}

 private:
  std::string_view read_chunk() override {
    const std::string_view chunk = text_.substr(0, chunk_);
    text_.remove_prefix(chunk.size());
    return chunk;
  }

  std::string_view text_;
  std::size_t chunk_;
};

/// Takes the first `single_lines` one by one, and the others in blocks.
std::vector<std::string> lines_of(std::unique_ptr<io::TextStream> stream, int single_lines) {
  io::TextFile file(std::move(stream));
  std::vector<std::string> lines;
  const auto add = [&](std::string_view line, io::FilePlace place) {
    lines.emplace_back(line);
    test::require(place.line == std::ssize(lines));
  };
  for (; const auto line = single_lines-- > 0 ? file.peek_line() : std::nullopt; file.skip_line()) {
    add(*line, file.place());
  }
  file.parse_blocks([&](const io::Lines& block) {  // On one thread, since the fuzzers are built without OpenMP.
    block.for_each(add);
    return 0;
  });
  return lines;
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  return test::fuzz(data, size,
                    [](const std::filesystem::path& path, int chunk, int single_lines, io::Remarks& /*remarks*/) {
                      constexpr std::size_t longest = 10'000;
                      std::string text;
                      for (const auto stream = io::open_text(path); text.size() < longest && !stream->peek().empty();) {
                        text += stream->take().substr(0, longest);
                      }
                      test::require(lines_of(std::make_unique<ChunkedStream>(path, text, chunk + 1), single_lines) ==
                                    lines_of(std::make_unique<ChunkedStream>(path, text, text.size()), 0));
                    });
}
