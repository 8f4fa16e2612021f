// The types of the parameters that a client leaves open, as far as their places in the SQL tell.
#pragma once

#include <span>
#include <string_view>

#include "server/postgres/messages.h"
#include "server/postgres/tables.h"

namespace varve::server::postgres {

// Fills in what it can of the `types` that are unspecified: from casts, LIMIT, OFFSET and temporal
// clauses, and from the column that a parameter is compared with or written to.
//
// A single value that stays open takes the type of its place when the statement runs, but a list
// cannot. So unless `thorough`, columns are looked up only for lists.
void infer_types(std::string_view sql, const ColumnsOf& columns_of, bool thorough,
                 std::span<Oid> types);

}  // namespace varve::server::postgres
