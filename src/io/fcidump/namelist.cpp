#include "io/fcidump/namelist.h"

#include <algorithm>
#include <charconv>
#include <map>

namespace sbd::io::fcidump {
namespace {

constexpr std::size_t max_tokens = 100'000;

struct Token {
  std::string text;  ///< In upper case.
  FilePlace place;
};

constexpr bool is_group_mark(char c) { return c == '&' || c == '$'; }
constexpr bool is_quote(char c) { return c == '\'' || c == '"'; }
constexpr bool ends_word(char c) {
  return is_separator(c) || is_group_mark(c) || starts_comment(c) || c == '=' || c == '/';
}

/// Takes the next token off `line`: a word, a quoted string, "=" or "/". It is empty at the end or at a comment.
std::string take_token(std::string_view& line) {
  line = {std::ranges::find_if_not(line, is_separator), line.end()};
  if (line.empty() || starts_comment(line.front())) return {};
  std::size_t length = 1;
  if (is_quote(line.front())) {
    length = std::min(line.find(line.front(), 1), line.size() - 1) + 1;
  } else if (line.front() != '=' && line.front() != '/') {
    length = std::find_if(line.begin() + 1, line.end(), ends_word) - line.begin();
  }
  std::string token(line.substr(0, length));
  line.remove_prefix(length);
  for (char& c : token) c = c >= 'a' && c <= 'z' ? static_cast<char>(c - 'a' + 'A') : c;
  return token;
}

bool is_terminator(std::string_view token) {
  return token == "/" || (is_group_mark(token.front()) && (token.size() == 1 || token.substr(1) == "END"));
}

/// The tokens between &FCI and the terminator.
std::vector<Token> read_tokens(TextFile& file) {
  std::vector<Token> tokens;
  bool opened = false;
  for (; const auto line = file.peek_line(); file.skip_line()) {
    const FilePlace place = file.place();
    std::string_view rest = *line;
    for (std::string token; !(token = take_token(rest)).empty();) {
      if (!opened) {
        if (token != "&FCI" && token != "$FCI") place.fail("an FCIDUMP starts with &FCI, not with {}", excerpt(*line));
        opened = true;
      } else if (is_terminator(token)) {
        if (!take_token(rest).empty()) place.fail("text follows the end of the header in {}", excerpt(*line));
        file.skip_line();
        return tokens;
      } else {
        tokens.push_back({std::move(token), place});
        if (tokens.size() > max_tokens) place.fail("the header has no end (&END or /) within {} values", max_tokens);
      }
    }
  }
  FilePlace{file.name()}.fail("{}",
                              opened ? "the header has no end (&END or /); is the file cut off?" : "the file is empty");
}

struct Assignment {
  Token key;
  std::vector<std::string> values;

  [[noreturn]] void fail(std::string_view expected) const {
    std::string given;
    for (const std::string& value : values) given += (given.empty() ? "" : ",") + value;
    key.place.fail("{} must be {}, not {}", key.text, expected, excerpt(given));
  }

  /// The values, with a repeat count such as 8*1 spelled out.
  [[nodiscard]] std::vector<int> integers(std::size_t most, std::string_view expected) const {
    const auto parse = [&](std::string_view text) {
      if (text.starts_with('+')) text.remove_prefix(1);
      int number = 0;
      const auto [end, status] = std::from_chars(text.begin(), text.end(), number);
      if (status != std::errc{} || end != text.end()) fail(expected);
      return number;
    };
    std::vector<int> numbers;
    for (const std::string_view value : values) {
      const std::size_t star = value.find('*');
      const bool repeated = star != std::string_view::npos;
      const int repeats = repeated ? parse(value.substr(0, star)) : 1;
      if (repeats < 1 || numbers.size() + repeats > most) fail(expected);
      numbers.insert(numbers.end(), repeats, parse(repeated ? value.substr(star + 1) : value));
    }
    return numbers;
  }

  [[nodiscard]] std::optional<int> integer() const {
    const std::vector<int> numbers = integers(1, "one whole number below 2^31");
    return numbers.empty() ? std::nullopt : std::optional(numbers.front());
  }

  /// Fortran reads only the first letter of a logical value. Writers also use 0 and 1.
  [[nodiscard]] bool flag() const {
    if (values.empty()) return false;
    const std::string& value = values.front();
    const char letter = value[value.starts_with('.') ? 1 : 0];
    if (values.size() == 1 && (letter == 'T' || letter == 'F')) return letter == 'T';
    return integers(1, ".TRUE., .FALSE., 0 or 1").front() != 0;
  }
};

std::map<std::string, Assignment> group_by_key(const std::vector<Token>& tokens) {
  std::map<std::string, Assignment> assignments;
  Assignment* current = nullptr;
  for (std::size_t k = 0; k < tokens.size(); ++k) {
    const Token& token = tokens[k];
    if (k + 1 < tokens.size() && tokens[k + 1].text == "=") {
      current = &(assignments[token.text] = {token, {}});
      ++k;
    } else if (current != nullptr) {
      current->values.push_back(token.text);
    } else {
      token.place.fail("expected KEY=value in the header, but found {}", excerpt(token.text));
    }
  }
  return assignments;
}

}  // namespace

Namelist read_namelist(TextFile& file) {
  auto keys = group_by_key(read_tokens(file));
  for (const char* key : {"TREL", "COMPLEX"}) {
    if (keys[key].flag()) {
      keys[key].key.place.fail("{} marks relativistic or complex integrals, which are not supported", key);
    }
  }
  const std::optional<int> norb = keys["NORB"].integer();
  if (!norb) FilePlace{file.name()}.fail("the header gives no NORB");
  Namelist namelist{.norb = *norb,
                    .nelec = keys["NELEC"].integer(),
                    .ms2 = keys["MS2"].integer(),
                    .uhf = keys["UHF"].flag(),
                    .iuhf = keys["IUHF"].flag(),
                    .symlz = keys["SYMLZ"].integers(max_tokens, "a whole number per orbital")};
  if (*norb < 1 || *norb > (namelist.uhf ? 2 : 1) * max_orbitals) {
    keys["NORB"].key.place.fail("NORB is {}; the limits are 1 and {} spatial orbitals", *norb, max_orbitals);
  }
  return namelist;
}

}  // namespace sbd::io::fcidump
