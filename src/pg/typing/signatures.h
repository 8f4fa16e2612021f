// The functions and operators of PostgreSQL's that have a fixed list of parameters.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "pg/types.h"

namespace varve::pg {

// These two stand for any one type, which is the same throughout a call, and for an array of it.
inline constexpr Oid kAnyElement = 2283, kAnyArray = 2277;
// This stands for any type at all.
inline constexpr Oid kAny = 2276;

struct Signature {
  enum Result : uint8_t {
    Cast,    // The SQL is cast to `type`.
    Digits,  // It gives the text of a numeric.
    Same,    // It has the type of the first argument.
    Total,   // It is a decimal of the first argument's scale.
  };

  std::vector<Oid> parameters;
  Result result = Cast;
  Type type;
  bool is_set = false;  // The SQL gives a list of the values.

  // It is DuckDB's, with marks: $1 is the first argument, #1 its text as PostgreSQL shows it, and
  // %1 its JSON. $Z is the session's zone. Braces are the brackets of an aggregate or a window
  // function.
  std::string_view sql;
};

// Returns them in order of preference, where nothing else decides.
std::span<const Signature> signatures_named(std::string_view name);

std::vector<std::string> function_names();

}  // namespace varve::pg
