// Cells as PostgreSQL sends them.
#pragma once

#include "pg/values/moments.h"
#include "server/postgres/wire.h"

namespace varve::server::postgres {

// In both functions, `type` is what the client was told of the value's column. A numeric may be
// held as its text.

// The value must not be NULL.
std::string value_text(const duck::Value& value, pg::Oid type, const pg::Zone& zone);

// Writes the value's size and then its bytes.
void write_value(Writer& out, const duck::Value& value, pg::Oid type, bool binary,
                 const pg::Zone& zone);

}  // namespace varve::server::postgres
