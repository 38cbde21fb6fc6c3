#include "io/text/text_stream.h"

#include <iconv.h>
#include <lzma.h>
#include <zlib.h>

#include <cerrno>
#include <new>
#include <system_error>

#include "io/text/file_error.h"

namespace sbd::io {
namespace {

using namespace std::string_view_literals;

constexpr std::size_t chunk_bytes = std::size_t{1} << 17;

/// zlib reads plain files as well as compressed ones.
class FileStream final : public TextStream {
 public:
  explicit FileStream(const std::string& path) : TextStream(path), file_(gzopen(path.c_str(), "rb")) {
    if (file_ == nullptr) FilePlace{path}.fail("cannot open the file: {}", std::generic_category().message(errno));
  }
  ~FileStream() override { gzclose(file_); }

 private:
  std::string_view read_chunk() override {
    const int bytes = gzread(file_, chunk_.data(), chunk_bytes);
    int status = Z_OK;
    gzerror(file_, &status);
    if (status == Z_ERRNO) FilePlace{name()}.fail("cannot read the file: {}", std::generic_category().message(errno));
    if (status != Z_OK) FilePlace{name()}.fail("the gzip data is {}", status == Z_BUF_ERROR ? "cut off" : "damaged");
    return {chunk_.data(), static_cast<std::size_t>(bytes)};
  }

  gzFile file_;
  std::string chunk_ = std::string(chunk_bytes, '\0');
};

class XzStream final : public TextStream {
 public:
  explicit XzStream(std::unique_ptr<TextStream> source) : TextStream(source->name()), source_(std::move(source)) {
    constexpr std::uint64_t memory_limit = 1U << 28;  // Four times what xz -9 needs.
    if (lzma_stream_decoder(&decoder_, memory_limit, LZMA_CONCATENATED) != LZMA_OK) throw std::bad_alloc();
  }
  ~XzStream() override { lzma_end(&decoder_); }

 private:
  std::string_view read_chunk() override {
    decoder_.next_out = reinterpret_cast<std::uint8_t*>(chunk_.data());
    decoder_.avail_out = chunk_bytes;
    while (status_ == LZMA_OK && decoder_.avail_out > 0) {
      const std::string_view input = source_->peek();
      decoder_.next_in = reinterpret_cast<const std::uint8_t*>(input.data());
      decoder_.avail_in = input.size();
      status_ = lzma_code(&decoder_, input.empty() ? LZMA_FINISH : LZMA_RUN);
      source_->skip(input.size() - decoder_.avail_in);
    }
    if (status_ == LZMA_MEMLIMIT_ERROR)
      FilePlace{name()}.fail("the xz data needs over 256 MiB to unpack; unpack it first");
    if (status_ != LZMA_OK && status_ != LZMA_STREAM_END) {
      FilePlace{name()}.fail("the xz data is {}", status_ == LZMA_BUF_ERROR ? "cut off" : "damaged");
    }
    return {chunk_.data(), chunk_bytes - decoder_.avail_out};
  }

  std::unique_ptr<TextStream> source_;
  lzma_stream decoder_ = LZMA_STREAM_INIT;
  lzma_ret status_ = LZMA_OK;
  std::string chunk_ = std::string(chunk_bytes, '\0');
};

/// What PowerShell and spreadsheets save as "Unicode".
class Utf16Stream final : public TextStream {
 public:
  explicit Utf16Stream(std::unique_ptr<TextStream> source)
      : TextStream(source->name()), source_(std::move(source)), converter_(iconv_open("UTF-8", "UTF-16")) {
    if (reinterpret_cast<std::intptr_t>(converter_) == -1) FilePlace{name()}.fail("this system cannot read UTF-16");
  }
  ~Utf16Stream() override { iconv_close(converter_); }

 private:
  std::string_view read_chunk() override {
    pending_ += source_->take();
    chunk_.resize(2 * pending_.size());
    char* input = pending_.data();
    char* output = chunk_.data();
    std::size_t unconverted = pending_.size();
    std::size_t room = chunk_.size();
    iconv(converter_, &input, &unconverted, &output, &room);
    // Only a character that continues in the next chunk may be left over.
    if (unconverted >= (source_->peek().empty() ? 1 : 4)) FilePlace{name()}.fail("the UTF-16 text is damaged");
    pending_.erase(0, pending_.size() - unconverted);
    return {chunk_.data(), chunk_.size() - room};
  }

  std::unique_ptr<TextStream> source_;
  iconv_t converter_;
  std::string pending_;
  std::string chunk_;
};

}  // namespace

std::unique_ptr<TextStream> open_text(const std::string& path) {
  std::unique_ptr<TextStream> stream = std::make_unique<FileStream>(path);
  const auto starts_with = [&](std::string_view mark) { return stream->peek().starts_with(mark); };
  if (starts_with("\xFD\x37zXZ")) stream = std::make_unique<XzStream>(std::move(stream));
  if (starts_with("\xFF\xFE") || starts_with("\xFE\xFF")) stream = std::make_unique<Utf16Stream>(std::move(stream));
  if (constexpr auto mark = "\xEF\xBB\xBF"sv; starts_with(mark)) stream->skip(mark.size());
  if (stream->peek().find('\0') != std::string_view::npos) {
    FilePlace{path}.fail("the file holds binary data; expected text, which may be compressed with gzip or xz");
  }
  return stream;
}

}  // namespace sbd::io
