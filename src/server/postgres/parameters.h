// Bound values, from PostgreSQL's text or binary form. This code does no I/O.
#pragma once

#include <optional>
#include <string_view>

#include "pg/translate.h"
#include "query/session.h"

namespace varve::server::postgres {

// The text that it gives is UTF-8 with no zero byte. Fails with bad-parameter or bad-encoding.
Result<pg::Argument> read_argument(pg::Oid type, bool binary,
                                   std::optional<std::string_view> bytes);

// Returns the value as a statement in DuckDB's dialect takes it. Fails with bad-parameter.
Result<query::Parameter> for_duckdb(const pg::Argument& argument);

}  // namespace varve::server::postgres
