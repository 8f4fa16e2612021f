// A statement as a tree of tokens, in which each pair of brackets holds those between them.
//
// A statement is read into one once. Each step after that looks at the tree, or makes another from
// its parts, and a token keeps its place in what the user wrote. DuckDB is given the last tree's
// SQL, as its API takes nothing else.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "duck/tokens.h"

namespace varve::duck {

// Both count from 1, and a column counts characters. They are 0 where there is no place.
struct Place {
  uint32_t line = 0;
  uint32_t column = 0;

  // Returns the place that follows `text`, if that starts here.
  [[nodiscard]] Place after(std::string_view text) const;

  auto operator<=>(const Place&) const = default;
};

// A token is named by its position in the order of reading.
class TokenTree {
 public:
  TokenTree() = default;

  // Reads SQL whose tokens have no places, such as what Varve itself adds. It never fails.
  explicit TokenTree(std::string_view sql);

  // Reads SQL as a user wrote it.
  static TokenTree written(std::string_view sql);

  [[nodiscard]] const std::string& sql() const { return sql_; }
  [[nodiscard]] size_t size() const { return nodes_.size(); }
  [[nodiscard]] bool empty() const { return nodes_.empty(); }

  // Returns an End token for any position outside the tree, on either side.
  Token operator[](size_t i) const;

  // Returns the position after token `i`, or after its bracket's partner if it opens one.
  [[nodiscard]] size_t after(size_t i) const;

  // Returns the position before token `i`, or before its bracket's partner if it closes one.
  [[nodiscard]] size_t before(size_t i) const;

  // Returns the first position from `i` on, at the same depth of brackets, that holds one of
  // `spellings`. If there is none, it returns the position that ends that depth.
  [[nodiscard]] size_t find(size_t i, std::initializer_list<std::string_view> spellings) const;

  // These two return the tokens from `first` up to `last`, with what lies between them.
  [[nodiscard]] std::string_view text(size_t first, size_t last) const;
  [[nodiscard]] TokenTree part(size_t first, size_t last) const;

  // Returns the statements between semicolons, leaving out empty ones.
  [[nodiscard]] std::vector<TokenTree> statements() const;

  // Returns where the user wrote token `i`.
  [[nodiscard]] Place place(size_t i) const { return i < size() ? nodes_[i].place : Place(); }

  // Returns the position of the last token that starts at or before a place in sql().
  [[nodiscard]] size_t position_at(Place in_sql) const;

  // Adds some of another tree's tokens at the end. Those that have no place take `otherwise`.
  void append(const TokenTree& other, size_t first = 0, size_t last = SIZE_MAX,
              Place otherwise = {});

 private:
  struct Node {
    Token::Kind kind;
    size_t offset;  // These two say where it is in `sql_`.
    size_t size;
    Place place;
    size_t partner;  // For a token that is no matched bracket, it is its own position.
  };

  void add(Node node);

  std::string sql_;
  std::vector<Node> nodes_;
  std::vector<size_t> open_;  // These brackets are yet to be closed.
};

// Makes a tree as fmt::format makes a text: {} or {0} to {9} in `pattern` stand for `parts`.
TokenTree weave_trees(std::string_view pattern, std::span<const TokenTree> parts);

// Does the same, where a part may also be SQL of Varve's own.
TokenTree weave(std::string_view pattern, const auto&... parts) {
  return weave_trees(pattern, std::initializer_list<TokenTree>{TokenTree(parts)...});
}

TokenTree joined(std::span<const TokenTree> parts, std::string_view separator = ",");

}  // namespace varve::duck
