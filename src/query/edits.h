// Changes to SQL, by the positions of its tokens.
#pragma once

#include <string>
#include <vector>

#include "duck/tokens.h"

namespace varve::query {

class Edits {
 public:
  explicit Edits(const duck::Tokens& tokens) : tokens_(&tokens) {}

  // Replaces the tokens from `first` up to `last`. Edits may not overlap.
  void replace(size_t first, size_t last, std::string text);

  // Inserts text straight after token `i`, and so before any comment there.
  void append(size_t i, std::string text);

  // Inserts text straight before token `i`.
  void prepend(size_t i, std::string text);

  [[nodiscard]] std::string applied() &&;

 private:
  struct Edit {
    size_t offset;
    size_t size;
    std::string text;
  };

  const duck::Tokens* tokens_;
  std::vector<Edit> edits_;
};

}  // namespace varve::query
