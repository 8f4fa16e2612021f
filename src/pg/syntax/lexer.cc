#include "pg/syntax/lexer.h"

#include <algorithm>

#include <unicode/utf8.h>

#include <charconv>

#include "pg/values/faults.h"

namespace varve::pg {
namespace {

constexpr size_t kMostTokens = 500'000;
constexpr std::string_view kOperatorCharacters = "+-*/<>=~!@#%^&|`?";
constexpr std::string_view kBlanks = " \t\r\n\f\v";

bool starts_word(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_' || (c & 0x80) != 0;
}

class Lexer {
 public:
  explicit Lexer(std::string_view sql) : rest_(sql) {}

  Result<Token> next() {
    TRY(skip_blanks());
    if (rest_.empty()) return Token{};
    const char c = rest_[0];
    if (c == '\'') return string(false);
    if (c == '"') return Token{Token::QuotedName, TRY(quoted(false))};
    if (is_digit(c) || (c == '.' && is_digit(at(1)))) return Token{Token::Number, number()};
    if (c == '$') return dollar();
    if (starts_word(c)) return word();
    if (kOperatorCharacters.contains(c)) return an_operator();
    return Token{Token::Mark, take(rest_.starts_with("::") || rest_.starts_with(":=") ? 2 : 1)};
  }

 private:
  [[nodiscard]] char at(size_t i) const { return i < rest_.size() ? rest_[i] : '\0'; }

  size_t end_of_run(size_t from, const auto& holds) const {
    while (from < rest_.size() && holds(rest_[from])) ++from;
    return from;
  }

  std::string take(size_t size) {
    return std::string(
        std::exchange(rest_, rest_.substr(std::min(size, rest_.size()))).substr(0, size));
  }

  static std::unexpected<Error> left_open(std::string_view what) {
    return fault(sqlstate::kSyntax, fmt::format("a {} is not closed", what));
  }

  Status skip_blanks() {
    for (int depth = 0; depth > 0 || !rest_.empty();) {
      if (rest_.empty()) return left_open("comment");
      size_t size = 1;
      if (rest_.starts_with("/*") || (depth > 0 && rest_.starts_with("*/"))) {
        depth += rest_[0] == '/' ? 1 : -1;
        size = 2;
      } else if (depth == 0 && rest_.starts_with("--")) {
        size = std::min(rest_.find_first_of("\r\n"), rest_.size());
      } else if (depth == 0 && !kBlanks.contains(rest_[0])) {
        break;
      }
      rest_.remove_prefix(size);
    }
    return {};
  }

  std::optional<uint32_t> take_code(size_t most_digits, int base) {
    uint32_t code = 0;
    const std::string_view digits = rest_.substr(0, most_digits);
    const auto [end, problem] = std::from_chars(digits.begin(), digits.end(), code, base);
    rest_.remove_prefix(end - digits.begin());
    return problem == std::errc() ? std::optional(code) : std::nullopt;
  }

  // Reads what follows a backslash.
  std::string escaped() {
    if (const auto code = take_code(3, 8)) return {static_cast<char>(*code)};
    const char c = at(0);
    take(1);
    if (c == 'x') return {static_cast<char>(take_code(2, 16).value_or('x'))};
    if (c == 'u' || c == 'U') {
      char bytes[U8_MAX_LENGTH];
      size_t size = 0;
      const uint32_t code = std::min(take_code(c == 'u' ? 4 : 8, 16).value_or(0), 0x110000U);
      U8_APPEND_UNSAFE(bytes, size, code);
      return {bytes, size};
    }
    const size_t known = std::string_view("bfnrt").find(c);
    return {known != std::string_view::npos ? "\b\f\n\r\t"[known] : c};
  }

  Result<std::string> quoted(bool has_escapes) {
    const char quote = take(1)[0];
    std::string text;
    while (!rest_.empty()) {
      const char c = rest_[0];
      rest_.remove_prefix(1);
      if (c == quote && at(0) != quote) return text;
      if (c == quote) rest_.remove_prefix(1);
      has_escapes&& c == '\\' ? text += escaped() : text += c;
    }
    return left_open("quote");
  }

  // A string goes on in the next if only white space with a line's end lies between.
  Result<Token> string(bool has_escapes) {
    Token token{Token::String};
    while (true) {
      token.text += TRY(quoted(has_escapes));
      const size_t next = rest_.find_first_not_of(kBlanks);
      if (at(next) != '\'' || !rest_.substr(0, next).contains('\n')) break;
      rest_.remove_prefix(next);
    }
    if (is_utf8(token.text) && !token.text.contains('\0')) return token;
    return fault(sqlstate::kBadText, "a string's escapes do not make UTF-8 text");
  }

  std::string number() {
    size_t end = end_of_run(0, is_digit);
    if (at(end) == '.' && at(end + 1) != '.') end = end_of_run(end + 1, is_digit);
    const size_t digits = end + (at(end + 1) == '+' || at(end + 1) == '-' ? 2 : 1);
    if ((at(end) == 'e' || at(end) == 'E') && is_digit(at(digits)))
      end = end_of_run(digits, is_digit);
    // What touches a number, as in 0x1F or 1_000, is no alias. It makes the number one that is
    // refused.
    return take(end_of_run(end, [](char c) { return starts_word(c) || is_digit(c); }));
  }

  Result<Token> dollar() {
    if (is_digit(at(1))) return Token{Token::Parameter, take(end_of_run(1, is_digit)).substr(1)};
    const size_t end = end_of_run(1, [](char c) { return starts_word(c) || is_digit(c); });
    if (at(end) != '$') return Token{Token::Mark, take(1)};
    const std::string tag = take(end + 1);
    const size_t size = rest_.find(tag);
    if (size == std::string_view::npos) return left_open("quote");
    return Token{Token::String, take(size + tag.size()).substr(0, size)};
  }

  Result<Token> word() {
    std::string text = ascii_lower(
        take(end_of_run(1, [](char c) { return starts_word(c) || is_digit(c) || c == '$'; })));
    if (at(0) == '\'' && (text == "e" || text == "n")) return string(text == "e");
    if ((at(0) == '\'' && (text == "b" || text == "x")) ||
        (at(0) == '&' && text == "u" && at(1) == '\''))
      return unsupported("a string that starts with " + in_quotes(text));
    return Token{Token::Word, std::move(text)};
  }

  // In a=-1 the minus is an operator of its own, as it is after any other of SQL's own operators.
  Token an_operator() {
    constexpr size_t kLongest = 63;
    std::string_view text = rest_.substr(0, kLongest);
    text = text.substr(0, std::min({text.find_first_not_of(kOperatorCharacters), text.find("--", 1),
                                    text.find("/*", 1)}));
    if (text.find_first_of("~!@#%^&|`?") == std::string_view::npos)
      text = text.substr(0, std::max<size_t>(text.find_last_not_of("+-") + 1, 1));
    const std::string spelled = take(text.size());
    return {Token::Operator, spelled == "!=" ? "<>" : spelled};
  }

  std::string_view rest_;
};

}  // namespace

Result<std::vector<Token>> tokenise(std::string_view sql) {
  Lexer lexer(sql);
  std::vector<Token> tokens;
  while (tokens.size() < kMostTokens) {
    if (tokens.emplace_back(TRY(lexer.next())).kind == Token::End) return tokens;
  }
  return fail(duck::query_error(sqlstate::kTooComplex,
                                "the statement has over " + counted(kMostTokens, "token"),
                                "pass a long list as one array"));
}

}  // namespace varve::pg
