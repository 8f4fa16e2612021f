// SQL cut into tokens as PostgreSQL cuts it.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"

namespace varve::pg {

struct Token {
  enum Kind : uint8_t { End, Word, QuotedName, String, Number, Parameter, Operator, Mark };

  Kind kind = End;
  std::string text;  // A word is in lower case, and quotes and escapes are taken off.
};

// The last token is an End.
Result<std::vector<Token>> tokenise(std::string_view sql);

}  // namespace varve::pg
