// The SQL that turns a write into whole records.
#pragma once

#include <span>
#include <string>

#include "query/write/plan.h"

namespace varve::query {

// Returns the query for the keys and the new values. It runs as any query of the user's does.
duck::TokenTree asked_sql(const WritePlan& plan);

// These are the columns of records_sql(). A row that fails one of the first three is sorted first.
enum RecordColumn : size_t { kIsAllowed, kIsSound, kIsAlone, kTime, kFirstValue };

// Returns the query that the reader runs to make whole records from `asked`, the table that holds
// the result of asked_sql().
std::string records_sql(const WritePlan& plan, const Stored& stored, const duck::TableName& asked,
                        std::span<const RowFilter> filters);

}  // namespace varve::query
