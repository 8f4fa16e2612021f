// Translating the PostgreSQL that tools send by themselves into DuckDB's SQL. This code does no
// I/O, and security does not rest on it: its output is checked and run like anything else that a
// user sends.
#pragma once

#include <string>
#include <string_view>

#include "server/postgres/identity.h"

namespace varve::server::postgres {

// In any statement, it puts in the values of current_user, version() and the like. In one that
// names pg_catalog or its relations, it also rewrites PostgreSQL's operators, casts and functions.
// The rest is kept.
std::string translate(std::string_view sql, const Identity& identity);

}  // namespace varve::server::postgres
