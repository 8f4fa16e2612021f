// The errors of PostgreSQL's functions and types.
#pragma once

#include <fmt/format.h>

#include "base/text.h"
#include "duck/errors.h"

namespace varve::pg {

inline std::unexpected<Error> fault(std::string_view state, std::string message) {
  return fail(duck::query_error(state, std::move(message)));
}

inline std::unexpected<Error> bad_input(std::string_view type, std::string_view text,
                                        std::string_view state = sqlstate::kBadText) {
  return fault(state, fmt::format("{} is not a valid {}", in_quotes(text), type));
}

// This is for what PostgreSQL would answer.
inline std::unexpected<Error> unsupported(std::string_view what) {
  return fail(duck::query_error(sqlstate::kNotSupported,
                                fmt::format("{} is not supported in PostgreSQL's dialect", what),
                                "write it in another way, or SET varve.dialect = 'duckdb'"));
}

}  // namespace varve::pg
