#include <istream>
#include <nlohmann/json.hpp>
#include <streambuf>

#include "input/shots.h"

namespace sbd::io {
namespace {

/// Feeds the parser and knows its line. Single quotes become double ones, so that a printed Python dict reads as well.
class JsonInput final : public std::streambuf {
 public:
  explicit JsonInput(TextStream& stream) : stream_(stream) {}

  /// Where the parser is. It must ask at least once in max_line_bytes, which bounds the length of a token.
  Place place() {
    unasked_bytes_ = 0;
    return {stream_.name(), line_};
  }

 private:
  int_type underflow() override {
    const std::string_view chunk = stream_.peek();
    return chunk.empty() ? traits_type::eof() : traits_type::to_int_type(chunk.front() == '\'' ? '"' : chunk.front());
  }
  int_type uflow() override {
    const int_type next = underflow();
    if (next != traits_type::eof()) stream_.skip(1);
    if (next == '\n') ++line_;
    if (next == '\0') place().fail("the file holds binary data");
    if (++unasked_bytes_ > max_line_bytes) place().fail("a value is longer than the limit of {} bytes", max_line_bytes);
    return next;
  }

  TextStream& stream_;
  Index line_ = 1;
  std::size_t unasked_bytes_ = 0;
};

class ShotEvents final : public nlohmann::json::json_sax_t {
 public:
  ShotEvents(JsonInput& input, BitWidth width, const ShotVisitor& visit)
      : input_(input), width_(width), visit_(visit) {}

  bool start_object(std::size_t /*size*/) override { return !std::exchange(opened_, true) || unexpected("an object"); }
  bool start_array(std::size_t /*size*/) override { return !std::exchange(opened_, true) || unexpected("an array"); }
  bool end_object() override { return true; }
  bool end_array() override { return true; }

  bool key(std::string& text) override {
    key_ = parse(text);
    return true;
  }
  bool string(std::string& text) override {
    if (key_) return unexpected("a string");
    visit_(parse(text), 1);
    return true;
  }
  bool number_integer(std::int64_t value) override { return count(static_cast<double>(value)); }
  bool number_unsigned(std::uint64_t value) override { return count(static_cast<double>(value)); }
  bool number_float(double value, const std::string& /*text*/) override { return count(value); }
  bool null() override { return unexpected("null"); }
  bool boolean(bool /*value*/) override { return unexpected("true or false"); }
  bool binary(binary_t& /*value*/) override { return unexpected("binary data"); }

  bool parse_error(std::size_t /*byte*/, const std::string& token,
                   const nlohmann::json::exception& /*error*/) override {
    input_.place().fail("the JSON is malformed or cut off at {}", excerpt(token));
  }

 private:
  /// Qiskit puts a space between classical registers.
  Bits parse(std::string& text) {
    std::erase(text, ' ');
    return width_.parse(text, input_.place());
  }

  bool count(double value) {
    if (!key_) return unexpected("a number");
    if (value < 0) input_.place().fail("the count {} is negative", value);
    visit_(*key_, value);
    return true;
  }

  [[noreturn]] bool unexpected(std::string_view what) {
    input_.place().fail(R"(found {}; expected counts such as {{"0101": 3}}, or an array of bitstrings)", what);
  }

  JsonInput& input_;
  BitWidth width_;
  const ShotVisitor& visit_;
  bool opened_ = false;
  std::optional<Bits> key_;
};

}  // namespace

void read_json_shots(TextStream& stream, BitWidth width, const ShotVisitor& visit) {
  JsonInput input(stream);
  std::istream text(&input);
  ShotEvents events(input, width, visit);
  nlohmann::json::sax_parse(text, &events, nlohmann::json::input_format_t::json, /*strict=*/true,
                            /*ignore_comments=*/true);
}

}  // namespace sbd::io
