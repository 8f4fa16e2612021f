// The messages of COPY … TO STDOUT: a start, one for each row, and an end.
#pragma once

#include "server/postgres/cursor.h"
#include "server/postgres/statement.h"

namespace varve::server::postgres {

void start_copy(Writer& out, const Cursor& cursor, const CopyFormat& format);

// Binary rows follow a signature, which psycopg expects in the same message as the `first`.
void copy_row(Writer& out, const Cursor& cursor, const CopyFormat& format, bool first);
void end_copy(Writer& out, const CopyFormat& format, bool empty);

}  // namespace varve::server::postgres
