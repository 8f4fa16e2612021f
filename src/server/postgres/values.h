// Cells as PostgreSQL sends them.
#pragma once

#include "duck/rows.h"
#include "server/postgres/types.h"
#include "server/postgres/wire.h"

namespace varve::server::postgres {

// In both functions, `type` is the column_type() of the value's column.

// The value must not be NULL.
std::string value_text(const duck::Value& value, Oid type);

// Writes the value's size and then its bytes.
void write_value(Writer& out, const duck::Value& value, Oid type, bool binary);

}  // namespace varve::server::postgres
