// A bound value, from PostgreSQL's text or binary form to DuckDB's spelling. This code does no I/O.
#pragma once

#include <optional>
#include <string_view>

#include "query/session.h"
#include "server/postgres/types.h"

namespace varve::server::postgres {

// The text that it gives is UTF-8 with no zero byte. Fails with bad-parameter or bad-encoding.
Result<query::Parameter> read_parameter(Oid type, bool binary,
                                        std::optional<std::string_view> bytes);

}  // namespace varve::server::postgres
