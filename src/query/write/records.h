// The SQL that turns a write into whole records.
#pragma once

#include <span>
#include <string>

#include "query/write/plan.h"

namespace varve::query {

// The asker's half, which runs as any query of theirs does: the keys and the new values.
std::string asked_sql(const WritePlan& plan);

// The columns of records_sql. A row that fails one of the first three comes first.
enum RecordColumn : size_t { kIsAllowed, kIsSound, kIsAlone, kTime, kFirstValue };

// The reader's half, over the table that holds the asker's rows.
std::string records_sql(const WritePlan& plan, const duck::TableName& asked,
                        std::span<const RowFilter> filters);

}  // namespace varve::query
