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
  std::string_view text;  // As written; a view of the SQL.

  // Whether it is this symbol, or this word in any case. Pass words in lower case.
  [[nodiscard]] bool is(std::string_view spelling) const;
  [[nodiscard]] bool is_any(std::initializer_list<std::string_view> spellings) const;

  [[nodiscard]] bool is_name() const { return kind == Word || kind == QuotedName; }
  [[nodiscard]] bool opens() const { return is_any({"(", "[", "{"}); }
  [[nodiscard]] bool closes() const { return is_any({")", "]", "}"}); }

  // A name, or a plain string, without its quotes.
  [[nodiscard]] std::string unquoted() const;
};

class Tokens {
 public:
  // Never fails: what is left open runs to the end, for DuckDB to complain of. `sql` must outlive
  // the tokens.
  explicit Tokens(std::string_view sql);

  [[nodiscard]] std::string_view sql() const { return sql_; }
  [[nodiscard]] size_t size() const { return tokens_.size(); }

  // An End token for any position outside, on either side.
  Token operator[](size_t i) const {
    return i < size() ? tokens_[i] : Token{Token::End, sql_.substr(sql_.size())};
  }

  // The position after token `i`, or after its bracket's partner if it opens one.
  [[nodiscard]] size_t after(size_t i) const;

  // The position before token `i`, or before its bracket's partner if it closes one.
  [[nodiscard]] size_t before(size_t i) const;

  // The first position from `i` on, at that depth of brackets, that holds one of `spellings`; or
  // else the one that ends that depth.
  [[nodiscard]] size_t find(size_t i, std::initializer_list<std::string_view> spellings) const;

  // Where token `i` starts in the SQL.
  [[nodiscard]] size_t offset(size_t i) const { return (*this)[i].text.data() - sql_.data(); }

  // The SQL of the tokens from `first` up to `last`, with what lies between them.
  [[nodiscard]] std::string_view text(size_t first, size_t last) const;

 private:
  std::string_view sql_;
  std::vector<Token> tokens_;
  std::vector<size_t> partners_;  // A token's own position, unless it is a matched bracket.
};

// The statements between semicolons, empty ones left out.
std::vector<std::string_view> split_statements(std::string_view sql);

}  // namespace varve::duck
