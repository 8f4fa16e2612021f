// Changes to a tree of tokens, by their positions.
#pragma once

#include <string_view>
#include <vector>

#include "duck/token_tree.h"

namespace varve::query {

class Edits {
 public:
  explicit Edits(const duck::TokenTree& tokens) : tokens_(&tokens) {}

  // Replaces the tokens from `first` up to `last`. Edits may not overlap. New tokens take the place
  // of the first that they replace.
  void replace(size_t first, size_t last, duck::TokenTree with);
  void replace(size_t first, size_t last, std::string_view sql) {
    replace(first, last, duck::TokenTree(sql));
  }

  // Inserts tokens straight after token `i`.
  void append(size_t i, const auto& added) { replace(i + 1, i + 1, added); }

  [[nodiscard]] duck::TokenTree applied() &&;

 private:
  struct Edit {
    size_t first;
    size_t last;
    duck::TokenTree with;
  };

  const duck::TokenTree* tokens_;
  std::vector<Edit> edits_;
};

}  // namespace varve::query
