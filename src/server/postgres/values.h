// Cells as PostgreSQL sends them.
#pragma once

#include "duck/rows.h"
#include "server/postgres/types.h"
#include "server/postgres/wire.h"

namespace varve::server::postgres {

// Its size, then its bytes. `type` is the column_type() of its column.
void write_value(Writer& out, const duck::Value& value, Oid type, bool binary);

}  // namespace varve::server::postgres
