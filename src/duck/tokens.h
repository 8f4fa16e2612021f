// SQL cut into tokens as DuckDB cuts it, so that strings, comments and quoted names are left alone.
#pragma once

#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

namespace varve::duck {

struct Token {
  enum Kind { End, Word, QuotedName, String, Number, Parameter, Symbol };

  Kind kind = End;
  std::string_view text;  // It is the token as written, and points into the SQL.

  // Tells whether the token is this symbol, or this word in any case. Pass words in lower case.
  [[nodiscard]] bool is(std::string_view spelling) const;
  [[nodiscard]] bool is_any(std::initializer_list<std::string_view> spellings) const;

  [[nodiscard]] bool is_name() const { return kind == Word || kind == QuotedName; }
  [[nodiscard]] bool opens() const { return is_any({"(", "[", "{"}); }
  [[nodiscard]] bool closes() const { return is_any({")", "]", "}"}); }

  // Returns a name, or a plain string, without its quotes.
  [[nodiscard]] std::string unquoted() const;
};

class Tokens {
 public:
  // It never fails. A quote or comment that is left open runs to the end, for DuckDB to complain
  // of. `sql` must outlive the tokens.
  explicit Tokens(std::string_view sql);

  [[nodiscard]] std::string_view sql() const { return sql_; }
  [[nodiscard]] size_t size() const { return tokens_.size(); }

  // Returns an End token for any position outside the SQL, on either side.
  Token operator[](size_t i) const {
    return i < size() ? tokens_[i] : Token{Token::End, sql_.substr(sql_.size())};
  }

  // Returns the position after token `i`, or after its bracket's partner if it opens one.
  [[nodiscard]] size_t after(size_t i) const;

  // Returns the position before token `i`, or before its bracket's partner if it closes one.
  [[nodiscard]] size_t before(size_t i) const;

  // Returns the first position from `i` on, at the same depth of brackets, that holds one of
  // `spellings`. If there is none, it returns the position that ends that depth.
  [[nodiscard]] size_t find(size_t i, std::initializer_list<std::string_view> spellings) const;

  // Returns where token `i` starts in the SQL.
  [[nodiscard]] size_t offset(size_t i) const { return (*this)[i].text.data() - sql_.data(); }

  // Returns the SQL of the tokens from `first` up to `last`, with what lies between them.
  [[nodiscard]] std::string_view text(size_t first, size_t last) const;

 private:
  std::string_view sql_;
  std::vector<Token> tokens_;
  // For a matched bracket it holds the partner's position, and for any other token its own.
  std::vector<size_t> partners_;
};

// Returns the statements between semicolons, leaving out empty ones.
std::vector<std::string_view> split_statements(std::string_view sql);

}  // namespace varve::duck
