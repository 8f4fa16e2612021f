// A statement, made ready before any name in it is looked up.
#pragma once

#include <span>

#include "query/session.h"

namespace varve::query {

// Returns the highest $n, or the number of question marks.
Result<size_t> count_parameters(const duck::TokenTree& tokens);

enum class Passing {
  Bound,  // Each parameter becomes a placeholder (duck/database.h), cast to its type if it has one.
  Spelled,  // Each becomes a literal. This is for the places where DuckDB takes no placeholder.
};

// Returns the statement without its last semicolon, and with SHOW TABLES turned into a query. It
// fails with bad-parameter unless each parameter is given.
Result<duck::TokenTree> ready_statement(const duck::TokenTree& tokens,
                                        std::span<const Parameter> parameters,
                                        Passing passing = Passing::Bound);

}  // namespace varve::query
