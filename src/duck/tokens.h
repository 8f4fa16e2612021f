// SQL cut into tokens as DuckDB cuts it, so that strings, comments and quoted names are left alone.
#pragma once

#include <initializer_list>
#include <string>
#include <string_view>

namespace varve::duck {

struct Token {
  enum Kind { End, Word, QuotedName, String, Number, Parameter, Symbol };

  Kind kind = End;
  std::string_view text;  // It is the token as written, and points into the SQL.

  // Tells whether the token is this symbol, or this word in any case. Pass words in lower case.
  [[nodiscard]] bool is(std::string_view spelling) const;
  [[nodiscard]] bool is_any(std::initializer_list<std::string_view> spellings) const;

  [[nodiscard]] bool is_name() const { return kind == Word || kind == QuotedName; }
  [[nodiscard]] bool opens() const { return text == "(" || text == "[" || text == "{"; }
  [[nodiscard]] bool closes() const { return text == ")" || text == "]" || text == "}"; }

  // Returns a name, or a plain string, without its quotes.
  [[nodiscard]] std::string unquoted() const;
};

// Returns the first token of `sql`, after any blanks and comments, or an End token. A quote or
// comment that is left open is one token that runs to the end, for DuckDB to complain of.
Token first_token(std::string_view sql);

}  // namespace varve::duck
