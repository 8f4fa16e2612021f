// Reading a statement's tokens from left to right.
#pragma once

#include <string>

#include "base/text.h"
#include "duck/token_tree.h"

namespace varve::server::postgres {

// What does not fit is remembered, so a parser checks once, when it is done.
class Words {
 public:
  explicit Words(const duck::TokenTree& tokens) : tokens_(tokens) {}

  [[nodiscard]] bool at_end() const { return next_ >= tokens_.size(); }
  [[nodiscard]] bool read_exactly() const { return !malformed_ && at_end(); }
  [[nodiscard]] duck::Token peek(size_t ahead = 0) const { return tokens_[next_ + ahead]; }

  duck::Token next() {
    require(!at_end());
    return tokens_[next_++];
  }

  // Moves past these words, if they come next.
  bool take(auto... words) {
    size_t at = next_;
    if (!(tokens_[at++].is(words) && ...)) return false;
    next_ = at;
    return true;
  }

  void skip_any(auto... words) { std::ignore = (take(words) || ...); }
  void require(bool holds) { malformed_ |= !holds; }

  std::string name() {
    const duck::Token token = next();
    require(token.is_name());
    return token.kind == duck::Token::Word ? ascii_lower(token.text) : token.unquoted();
  }

  // Returns what is between the bracket that comes next and its partner.
  duck::TokenTree bracketed() {
    const size_t open = std::exchange(next_, tokens_.after(next_));
    require(tokens_[next_ - 1].is(")"));
    return tokens_.part(open + 1, next_ - 1);
  }

  duck::TokenTree rest() {
    return tokens_.part(std::exchange(next_, tokens_.size()), tokens_.size());
  }

 private:
  const duck::TokenTree& tokens_;
  size_t next_ = 0;
  bool malformed_ = false;
};

}  // namespace varve::server::postgres
