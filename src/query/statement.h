// A statement's text, made ready before any name in it is looked up.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "query/session.h"

namespace varve::query {

// Returns the highest $n, or the number of question marks.
Result<size_t> count_parameters(std::string_view sql);

// Returns the statement without its last semicolon, with literals for its parameters, and with SHOW
// TABLES turned into a query. With `fill`, parameters that are not given are NULL.
Result<std::string> ready_statement(std::string_view sql, std::span<const Parameter> parameters,
                                    bool fill);

}  // namespace varve::query
