#include <algorithm>
#include <istream>
#include <nlohmann/json.hpp>
#include <streambuf>

#include "io/text/shot_spelling.h"
#include "io/text/shots.h"

namespace sbd::io {
namespace {

constexpr std::string_view line_breaks = "\r\n";
constexpr std::string_view white_space = " \t\r\n";

/// Feeds the parser and knows its line. Single quotes become double ones, so that a printed Python dict reads as well.
/// Comments become spaces.
class JsonInput final : public std::streambuf {
 public:
  explicit JsonInput(TextStream& stream) : stream_(stream) {}

  /// Where the parser is. It must ask at least once in max_line_bytes, which bounds the length of a token.
  FilePlace place() {
    unasked_bytes_ = 0;
    return {stream_.name(), line_};
  }

 private:
  int_type underflow() override {
    const std::string_view chunk = stream_.peek();
    if (chunk.empty()) return traits_type::eof();
    const char next = chunk.front();
    in_comment_ = starts_comment(next) || (in_comment_ && line_breaks.find(next) == std::string_view::npos);
    if (in_comment_) return ' ';
    return traits_type::to_int_type(next == '\'' ? '"' : next);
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
  bool in_comment_ = false;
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
  Bits parse(const std::string& text) {
    const FilePlace place = input_.place();
    if (text.empty() || !std::ranges::all_of(text, is_digit)) return parse_shot(text, width_, place);
    const bool leading_zero = text.size() > 1 && text.front() == '0';
    if (!leading_zero && !is_all_bits(text)) {
      place.fail(
          "{} is not a bitstring; save decimal keys as bitstrings, as binary_probabilities() does, or with hex()",
          excerpt(text));
    }
    // A short key with a leading zero is not an integer, but a shot of fewer orbitals.
    const bool is_integer = !leading_zero && text.size() < width_.characters();
    const Bits bits = parse_shot(is_integer ? "0b" + text : text, width_, place);
    some_have_leading_zeros_ = some_have_leading_zeros_ || leading_zero;
    some_lack_leading_zeros_ = some_lack_leading_zeros_ || is_integer;
    if (some_have_leading_zeros_ && some_lack_leading_zeros_) {
      place.fail("some shots up to {} have fewer than {} bits, though others keep their leading zeros", excerpt(text),
                 width_.characters());
    }
    return bits;
  }

  bool count(double value) {
    if (!key_) return unexpected("a number");
    if (!is_count(value)) input_.place().fail("the count {} is negative", value);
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
  bool some_have_leading_zeros_ = false;
  bool some_lack_leading_zeros_ = false;
  std::optional<Bits> key_;
};

}  // namespace

bool holds_json(TextStream& stream) {
  const std::string_view start = stream.peek();
  const auto skip_space = [&](std::size_t at) { return start.find_first_not_of(white_space, at); };
  bool after_text = false;
  for (std::size_t at = skip_space(0); at < start.size(); at = skip_space(at)) {
    if (starts_comment(start[at]) || start.substr(at).starts_with("//")) {
      at = start.find_first_of(line_breaks, at);
      continue;
    }
    if (!after_text && (start[at] == '{' || start[at] == '[')) return true;
    after_text = true;
    if (start[at++] != '{') continue;
    const std::string_view key = start.substr(std::min(skip_space(at), start.size()));
    if (key.size() > 1 && (key[0] == '"' || key[0] == '\'') && is_digit(key[1])) {
      FilePlace{stream.name(), 1 + std::ranges::count(start.substr(0, at), '\n')}.fail(
          "JSON counts begin after other text; remove that, or put it on lines that start with #");
    }
  }
  return false;
}

void read_json_shots(TextStream& stream, BitWidth width, const ShotVisitor& visit) {
  JsonInput input(stream);
  std::istream text(&input);
  ShotEvents events(input, width, visit);
  nlohmann::json::sax_parse(text, &events, nlohmann::json::input_format_t::json, /*strict=*/true,
                            /*ignore_comments=*/true);
}

}  // namespace sbd::io
