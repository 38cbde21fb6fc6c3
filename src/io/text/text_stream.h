#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <utility>

namespace sbd::io {

/// The bytes of a file, in chunks. A chunk stays valid until the next one is read; an empty one is the end.
class TextStream {
 public:
  explicit TextStream(std::string name) : name_(std::move(name)) {}
  TextStream(const TextStream&) = delete;
  TextStream& operator=(const TextStream&) = delete;
  virtual ~TextStream() = default;

  [[nodiscard]] const std::string& name() const { return name_; }

  std::string_view peek() {
    if (unread_.empty()) unread_ = read_chunk();
    return unread_;
  }
  void skip(std::size_t bytes) { unread_.remove_prefix(bytes); }
  std::string_view take() {
    peek();
    return std::exchange(unread_, {});
  }

 private:
  virtual std::string_view read_chunk() = 0;

  std::string name_;
  std::string_view unread_;
};

/// Opens a file or pipe as UTF-8 without a byte-order mark, undoing gzip or xz compression. Throws InputError.
std::unique_ptr<TextStream> open_text(const std::string& path);

}  // namespace sbd::io
