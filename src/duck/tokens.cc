#include "duck/tokens.h"

#include <algorithm>

#include "base/text.h"

namespace varve::duck {
namespace {

constexpr std::string_view kOperatorCharacters = "~!@^&|`+-*/%<>=";

char lower(char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c; }

bool starts_word(char c) {
  return (lower(c) >= 'a' && lower(c) <= 'z') || c == '_' || static_cast<unsigned char>(c) >= 0x80;
}

bool in_tag(char c) { return starts_word(c) || is_digit(c); }

bool starts_comment(std::string_view rest) {
  return rest.starts_with("--") || rest.starts_with("/*");
}

template <class Holds>
size_t run_end(std::string_view rest, size_t from, Holds holds) {
  while (from < rest.size() && holds(rest[from])) ++from;
  return from;
}

// Returns 0 if the comment is left open.
size_t block_comment_size(std::string_view rest) {
  int depth = 0;
  for (size_t i = 0; i + 1 < rest.size(); ++i) {
    if (rest[i] == '/' && rest[i + 1] == '*') {
      ++depth, ++i;
    } else if (rest[i] == '*' && rest[i + 1] == '/') {
      if (--depth == 0) return i + 2;
      ++i;
    }
  }
  return 0;
}

// Returns the size of the white space or comment that `rest` starts with.
size_t blank_size(std::string_view rest) {
  if (rest.starts_with("--")) return std::min(rest.find_first_of("\r\n"), rest.size());
  if (rest.starts_with("/*")) return block_comment_size(rest);
  for (const std::string_view blank : {" ", "\t", "\n", "\r", "\f", "\u00A0", "\uFEFF"}) {
    if (rest.starts_with(blank)) return blank.size();
  }
  return 0;
}

size_t quoted_end(std::string_view rest, size_t open, bool backslashes) {
  for (size_t i = open + 1; i < rest.size(); ++i) {
    if (backslashes && rest[i] == '\\') {
      ++i;
    } else if (rest[i] == rest[open]) {
      ++i;
      if (i == rest.size() || rest[i] != rest[open]) return i;
    }
  }
  return rest.size();
}

size_t number_size(std::string_view rest) {
  const auto digit = [](char c) { return is_digit(c) || c == '_'; };
  size_t end = run_end(rest, 0, digit);
  if (end < rest.size() && rest[end] == '.') end = run_end(rest, end + 1, digit);
  if (end + 1 < rest.size() && lower(rest[end]) == 'e') {
    const size_t digits = end + (rest[end + 1] == '+' || rest[end + 1] == '-' ? 2 : 1);
    if (digits < rest.size() && is_digit(rest[digits])) end = run_end(rest, digits, digit);
  }
  return end;
}

// Reads $1, $name, or a string such as $tag$text$tag$.
Token dollar_token(std::string_view rest) {
  if (rest.size() > 1 && is_digit(rest[1])) {
    return {Token::Parameter, rest.substr(0, run_end(rest, 1, is_digit))};
  }
  const size_t end = run_end(rest, 1, in_tag);
  if (end == rest.size() || rest[end] != '$') return {Token::Parameter, rest.substr(0, end)};
  const size_t close = rest.find(rest.substr(0, end + 1), end + 1);
  return {Token::String, close == std::string_view::npos ? rest : rest.substr(0, close + end + 1)};
}

size_t symbol_size(std::string_view rest) {
  if (rest.starts_with("::") || rest.starts_with(":=")) return 2;
  size_t end = 0;
  while (end < rest.size() && kOperatorCharacters.contains(rest[end]) &&
         !starts_comment(rest.substr(end))) {
    ++end;
  }
  return std::max<size_t>(end, 1);
}

Token token_at(std::string_view rest) {
  const auto take = [rest](Token::Kind kind, size_t size) {
    return Token{kind, rest.substr(0, size)};
  };
  const char c = rest[0];
  const char next = rest.size() > 1 ? rest[1] : ' ';
  if (starts_comment(rest)) return take(Token::Symbol, rest.size());
  if (c == '"') return take(Token::QuotedName, quoted_end(rest, 0, false));
  if (c == '\'') return take(Token::String, quoted_end(rest, 0, false));
  if (lower(c) == 'e' && next == '\'') return take(Token::String, quoted_end(rest, 1, true));
  if (c == '$') return dollar_token(rest);
  if (c == '?') return take(Token::Parameter, run_end(rest, 1, is_digit));
  if (is_digit(c) || (c == '.' && is_digit(next))) return take(Token::Number, number_size(rest));
  if (!starts_word(c)) return take(Token::Symbol, symbol_size(rest));
  return take(Token::Word, run_end(rest, 1, [](char d) { return in_tag(d) || d == '$'; }));
}

}  // namespace

bool Token::is(std::string_view spelling) const {
  return (kind == Word || kind == Symbol) && std::ranges::equal(text, spelling, {}, lower);
}

bool Token::is_any(std::initializer_list<std::string_view> spellings) const {
  return std::ranges::any_of(spellings, [this](std::string_view one) { return is(one); });
}

std::string Token::unquoted() const {
  if (!text.starts_with('"') && !text.starts_with('\'')) return std::string(text);
  std::string plain;
  for (size_t i = 1; i + 1 < text.size(); i += text[i] == text[0] ? 2 : 1) plain += text[i];
  return plain;
}

Token first_token(std::string_view sql) {
  while (const size_t blank = blank_size(sql)) sql.remove_prefix(blank);
  return sql.empty() ? Token{Token::End, sql} : token_at(sql);
}

}  // namespace varve::duck
