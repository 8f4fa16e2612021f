// From the PostgreSQL that tools send by themselves to DuckDB's SQL. Pure, and no part of the
// boundary: what it gives is checked and run like anything else that a user sends.
#pragma once

#include <string>
#include <string_view>

#include "server/postgres/identity.h"

namespace varve::server::postgres {

// In any statement, answers current_user, version() and the like. In one that names pg_catalog or
// its relations, also rewrites PostgreSQL's operators, casts and functions. The rest is kept.
std::string translate(std::string_view sql, const Identity& identity);

}  // namespace varve::server::postgres
